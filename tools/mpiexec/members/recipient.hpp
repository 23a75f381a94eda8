// Recipient is whoever the agent answers: a process of this host, or one that other agents pass the answer on to.
#pragma once

#include <functional>
#include <string>

#include "ipc/message.hpp"
#include "schemas/agent.pb-c.h"

namespace weft::launch {

class Recipient {
 public:
  virtual ~Recipient() = default;

  // `reply` is one of the kinds of weft.agent.Reply.
  virtual void send(const ProtobufCMessage& reply) = 0;
  void refuse(const std::string& reason);
  void pass_on(const Weft__Agent__Reply& reply);
};

class DistantRecipient final : public Recipient {
 public:
  explicit DistantRecipient(std::function<void(Weft__Agent__Reply&)> relay) : relay_(std::move(relay)) {}

  void send(const ProtobufCMessage& reply) override;

 private:
  std::function<void(Weft__Agent__Reply&)> relay_;
};

}  // namespace weft::launch
