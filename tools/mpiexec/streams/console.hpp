// Console connects this host's ranks, and the agents below it, to mpiexec's stdout and stderr.
#pragma once

#include <deque>

#include "tools/mpiexec/processes/spawn.hpp"
#include "tools/mpiexec/streams/output.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {

class Console {
 public:
  // Every agent but the root is told what streams() gives there.
  Console(EventLoop& loop, Tree& tree, Label label, const std::vector<Terminal>& roots_streams);
  Console(const Console&) = delete;

  std::vector<Terminal> streams() const;
  // How many descriptors stay open here for each rank.
  int streams_per_rank() const { return outputs_.size() > 1 || label_ == Label::open_mpi ? 2 : 1; }
  // Rank 0 is given no input, so it keeps the agent's own.
  StandardStreams connect(int rank);
  // Prints on stderr.
  void print(std::string_view text) { outputs_.back().print(text); }
  void child_left(int child);
  void finish();

  bool drained() const;
  // How many texts the children have given.
  std::uint64_t relayed() const { return relayed_; }
  // The errno of a write that failed, or 0.
  int error() const;

 private:
  void add(EventLoop& loop, Tree& tree, Destination& destination);
  std::string label(int rank, std::string_view stream) const;

  Label label_;
  std::deque<OwnStream> own_streams_;  // on the root
  std::deque<Uplink> uplinks_;         // elsewhere
  // stdout, and stderr unless that goes to the same place: then their lines must not mix either.
  std::deque<Output> outputs_;
  std::uint64_t relayed_ = 0;
};

}  // namespace weft::launch
