// Channel joins the agent to a standard stream of a process that it starts. The agent's end never waits.
#pragma once

#include <sys/ioctl.h>

#include "ipc/descriptor.hpp"

namespace weft::launch {

struct Channel {
  ipc::Descriptor reading;
  ipc::Descriptor writing;
};

enum class AgentEnd : bool { reading, writing };

Channel open_pipe(AgentEnd end = AgentEnd::reading);
// Falls back on a pipe where the system has no terminal to spare.
Channel open_terminal(const winsize& size, AgentEnd end = AgentEnd::reading);
// /dev/null, to read.
ipc::Descriptor open_nothing();

}  // namespace weft::launch
