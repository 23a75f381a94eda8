// Recipient is whoever the agent answers: a process of this host, or one that other agents pass the answer on to.
#pragma once

#include <protobuf-c/protobuf-c.h>

#include <string>

namespace weft::launch {

class Recipient {
 public:
  virtual ~Recipient() = default;

  // `reply` is one of the kinds of weft.agent.Reply.
  virtual void send(const ProtobufCMessage& reply) = 0;
  void refuse(const std::string& reason);
};

}  // namespace weft::launch
