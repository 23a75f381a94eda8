// Session is one use of MPI by a part of the program, independent of MPI_Init and of other sessions.
#pragma once

#include "kernel/error/scope.hpp"
#include "kernel/messaging/send_buffer.hpp"
#include "kernel/object/handle_table.hpp"

namespace weft {

class Session : public ErrorScope {
 public:
  explicit Session(int thread_level) : thread_level_(thread_level) {}

  int thread_level() const { return thread_level_; }

  AttachedBuffer attached_buffer;

 private:
  int thread_level_;
};

extern HandleTable<Session> sessions;

}  // namespace weft
