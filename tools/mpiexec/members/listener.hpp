// The socket at which a host's ranks, and the `weft` command, reach its agent.
#pragma once

#include <sys/types.h>

#include <string>

#include "ipc/descriptor.hpp"

namespace weft::launch {

// A new one each time. `job` is the pid by which users name the job.
std::string draw_agent_address(pid_t job);
ipc::Descriptor open_listener(const std::string& address);

}  // namespace weft::launch
