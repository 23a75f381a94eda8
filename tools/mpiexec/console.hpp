// Console connects the ranks to mpiexec's stdin, stdout and stderr.
#pragma once

#include <optional>

#include "tools/mpiexec/options.hpp"
#include "tools/mpiexec/output.hpp"

namespace weft::launch {

// What a rank gets as its standard streams. Rank 0 has no `input`: it keeps mpiexec's own.
struct StandardStreams {
  ipc::Descriptor input;
  ipc::Descriptor output;
  ipc::Descriptor errors;
};

class Console {
 public:
  Console(EventLoop& loop, Label label);

  // How many descriptors stay open here for each rank.
  int streams_per_rank() const { return errors_ || label_ == Label::open_mpi ? 2 : 1; }
  StandardStreams connect(int rank);
  // Prints on stderr.
  void print(std::string_view text) { errors().print(text); }
  void finish();

  bool drained() { return output_.drained() && errors().drained(); }
  // The errno of a write that failed, or 0.
  int error() { return output_.error() != 0 ? output_.error() : errors().error(); }

 private:
  Output& errors() { return errors_ ? *errors_ : output_; }
  std::string label(int rank, std::string_view stream) const;

  Label label_;
  Output output_;
  std::optional<Output> errors_;  // absent if stderr goes where stdout does: then their lines must not mix either
};

}  // namespace weft::launch
