// Starts a sidecar without the program's knowledge: it sees no child, no SIGCHLD and no zombie.
#pragma once

#include <sys/types.h>

#include "kernel/error/result.hpp"
#include "kernel/host/plugin.hpp"

namespace weft {

// The sidecar gets `socket` as ipc::sidecar_socket, and is killed by whatever next happens to it.
// `mode` is an argument that says what it hosts, unless that is a transport.
Result<pid_t> start_sidecar(const Plugin& plugin, int socket, const char* mode = nullptr);

// A tight helper is killed as a sidecar is. A loose one sees its socket close.
enum class Tie : bool { loose, tight };
// Starts any of the installed helpers in the same way. `arguments` begin with its name.
Result<pid_t> start_helper(std::vector<const char*> arguments, char* const* environment, int socket, Tie tie);

// What a sidecar needs to load the plugin, as ipc::SidecarSegment describes it.
Result<std::string> sidecar_orders(const Plugin& plugin);

}  // namespace weft
