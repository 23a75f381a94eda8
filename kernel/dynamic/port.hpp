// A port is where the leaders of two groups find each other. It is a local socket of the process that has opened it,
// which other hosts reach through a broker. Whoever knows its name may connect.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "ipc/descriptor.hpp"
#include "ipc/timer.hpp"
#include "kernel/communicator/meeting.hpp"

namespace weft {

struct Trouble;

class MeetingPort {
 public:
  enum class Reach : bool { host, network };

  static Result<std::shared_ptr<MeetingPort>> open(Reach reach);

  const std::string& name() const { return name_; }
  // Waits for a caller. Gives null, with no error, if the descriptor `alarm` becomes readable first.
  OpenedLine accept(int alarm) { return accept(alarm, nullptr); }
  // Fails instead once the communicator for which it accepts has trouble.
  OpenedLine accept(const Trouble& trouble) { return accept(-1, &trouble); }
  // Turns away those who wait, also an accept in another thread.
  void close();

 private:
  OpenedLine accept(int alarm, const Trouble* trouble);

  std::string name_;
  ipc::Descriptor listener_;
  ipc::Descriptor door_;  // to the broker
  std::atomic<bool> closed_ = false;
};

// As far as the settings let ports reach.
MeetingPort::Reach usual_reach();

// Waits until the port's owner accepts, or for `patience`, or until there is trouble.
OpenedLine connect_to_port(std::string_view name, ipc::Nanoseconds patience = ipc::never,
                           const Trouble* trouble = nullptr);

// The ports that the program has opened.
Result<std::string> open_named_port();
Result<std::shared_ptr<MeetingPort>> find_named_port(std::string_view name);
Result<> close_named_port(std::string_view name);
void close_named_ports();

// For two processes that have a connected socket. Nothing is left to read on it afterwards.
OpenedLine meet_through(int socket);

}  // namespace weft
