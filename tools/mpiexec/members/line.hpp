// Line is the agent's end of one connection. Sending never waits, so a stopped process holds up nobody else.
#pragma once

#include <string>
#include <vector>

#include "ipc/message.hpp"
#include "ipc/outbox.hpp"
#include "schemas/agent.pb-c.h"
#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/members/recipient.hpp"

namespace weft::launch {

class Line final : public Recipient {
 public:
  // `ready` is called when a packet may have come, or when flush() has work.
  Line(EventLoop& loop, ipc::Connection connection, EventLoop::Handler ready);
  Line(const Line&) = delete;
  ~Line() override;

  int socket() const { return connection_.socket.get(); }
  pid_t peer() const { return connection_.peer; }

  void send(const ProtobufCMessage& reply) override;
  // Only as the first packet, for which there is always room.
  bool send_with_file(const ProtobufCMessage& reply, int file) const;
  void flush();
  void remove_at_end(const Weft__Agent__Leftovers& files) {
    leftovers_.assign(files.patterns, files.patterns + files.n_patterns);
  }

 private:
  EventLoop& loop_;
  ipc::Connection connection_;
  ipc::Outbox outbox_;
  std::vector<std::string> leftovers_;
};

}  // namespace weft::launch
