// Session is one use of MPI by a part of the program, independent of MPI_Init and of other sessions.
#pragma once

#include <string>

#include "kernel/error/scope.hpp"
#include "kernel/messaging/send_buffer.hpp"
#include "kernel/object/handle_table.hpp"
#include "kernel/object/info.hpp"

namespace weft {

class Session : public ErrorScope {
 public:
  // Waits for no other process.
  Result<> start(const Info& hints);
  // Retires the communicators that are left. It waits for no other process to finalize: none needs this one any more
  // once all that it has sent has left.
  void finalize();

  // Sets the keys of the hints that are in force.
  void describe(Info& info) const;

  AttachedBuffer attached_buffer;

 private:
  friend void describe_memory_kinds(const Session* session, Info& info);

  std::string thread_level_;
  std::string memory_kinds_;
};

extern HandleTable<Session> sessions;

// Sets the key that lists the kinds of memory that a session, or the world model, supports.
void describe_memory_kinds(const Session* session, Info& info);

}  // namespace weft
