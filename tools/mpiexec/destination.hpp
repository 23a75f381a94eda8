// Destination is mpiexec's stdout or stderr. Writing to it never waits for a reader, so a stalled one cannot keep the
// agent from ending the job.
#pragma once

#include <string>

#include "ipc/descriptor.hpp"

namespace weft::launch {

class Destination {
 public:
  explicit Destination(int descriptor);

  int descriptor() const { return reopened_ ? reopened_.get() : descriptor_; }
  bool is_terminal() const { return is_terminal_; }
  // The errno of the write that failed, or 0. From then on, text is dropped.
  int error() const { return error_; }

  std::string& queue() { return queue_; }
  bool idle() const { return queue_.empty(); }
  // Writes what the reader has room for, and tells whether that was all.
  bool flush();

 private:
  int descriptor_;
  bool is_terminal_;
  bool has_reader_;
  ipc::Descriptor reopened_;
  std::string queue_;
  std::size_t written_ = 0;
  int error_ = 0;
};

bool same_file(int first, int second);

}  // namespace weft::launch
