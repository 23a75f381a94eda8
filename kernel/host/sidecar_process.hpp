// Starts a sidecar without the program's knowledge: it sees no child, no SIGCHLD and no zombie.
#pragma once

#include <sys/types.h>

#include "kernel/error/result.hpp"
#include "kernel/host/plugin.hpp"

namespace weft {

// The sidecar gets `socket` as ipc::sidecar_socket, and is killed by whatever next happens to it.
// `mode` is an argument that says what it hosts, unless that is a transport.
Result<pid_t> start_sidecar(const Plugin& plugin, int socket, const char* mode = nullptr);

// What a sidecar needs to load the plugin, as ipc::SidecarSegment describes it.
Result<std::string> sidecar_orders(const Plugin& plugin);

}  // namespace weft
