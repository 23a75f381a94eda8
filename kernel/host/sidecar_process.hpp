// Starts a sidecar without the program's knowledge: it sees no child, no SIGCHLD and no zombie.
#pragma once

#include <sys/types.h>

#include "kernel/error/result.hpp"
#include "kernel/host/plugin.hpp"

namespace weft {

// The sidecar gets `socket` as ipc::sidecar_socket, and is killed by whatever next happens to it.
Result<pid_t> start_sidecar(const Plugin& plugin, int socket);

}  // namespace weft
