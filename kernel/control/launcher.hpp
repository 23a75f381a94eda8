// Finds out from the environment which launcher started this process, and puts questions to its agent.
#pragma once

#include <optional>
#include <string>

#include "ipc/message.hpp"
#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"
#include "schemas/agent.pb-c.h"

namespace weft {

struct Launcher {
  // What another launcher has told.
  struct Direct {
    int application;
    int universe_size;
    pid_t process;  // the one that has started this node's ranks; 0 if out of sight
  };

  std::string address;  // of the node's agent; empty if the process is a job of its own
  Rank rank{};
  std::optional<Direct> direct;
};

// Fails if a launcher that Weft cannot talk to has started several processes. Under one that it can talk to, the first
// call waits for the other ranks to make it. The settings must be loaded.
Result<Launcher> find_launcher();

// The size of the job as far as the environment tells it, without a word to any launcher.
std::optional<int> announced_size();

// The packet for one of the kinds of weft.agent.Request.
inline std::vector<std::uint8_t> request_packet(const ProtobufCMessage& request) {
  return ipc::enclose(weft__agent__request__descriptor, request);
}

// Sends one on the line that this process has joined by. False if there is none.
bool tell_agent(const ProtobufCMessage& request);

struct AgentAnswer {
  ipc::Connection connection;
  ipc::Unpacked<Weft__Agent__Reply> reply;
  ipc::Descriptor attachment;
};

// Opens a new connection for the request. A refusal is an error.
Result<AgentAnswer> ask_agent(const Launcher& launcher, const ProtobufCMessage& request);

}  // namespace weft
