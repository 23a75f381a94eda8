// The rank's side of a job's transport: it carries out the agent's orders, and passes addresses between the agent and
// the links. The agent alone decides which transport the job uses.
#pragma once

#include "kernel/control/job.hpp"

struct ProtobufCMessage;

namespace weft {

// Fails if the settings name a transport that cannot be used, even in a job that would not need it. Loads no code.
Result<> check_transport_setting();

// Returns once this rank has the job's transport, or at once in a job of one node. The service thread must be running.
// If no transport works, the agent ends the job.
void obtain_transport(const Job& job);

// For the service thread. `request` is one of the kinds of weft.agent.Request.
void send_to_agent(const ProtobufCMessage& request);

}  // namespace weft
