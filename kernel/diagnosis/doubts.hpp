// Doubts are the ways in which a process that waits in MPI may yet go on, though no other rank acts. Call these with no
// lane held.
#pragma once

#include <pthread.h>

#include <sys/types.h>

#include <cstdint>
#include <span>

#include "kernel/messaging/awaited.hpp"

namespace weft {

struct Plugin;

// A set of weft.agent.Testimony.Doubt.
using Doubts = std::uint32_t;

struct Evidence {
  Doubts doubts = 0;
  std::uint64_t movements = 0;  // changes whenever anything has happened
};

// By these names, which a library's threads inherit, Weft's threads are told from those that may call MPI.
void name_service_thread(pthread_t thread);
void name_plugin_thread();
// As its code is loaded.
void note_loading(const Plugin& plugin);

// Of the calling thread's own wait.
Doubts doubts_about(Awaited awaited);
// For the service thread: of the others that are not among the `waiting`.
Evidence examine_threads(std::span<const pid_t> waiting);
// Of timers, debuggers and other jobs.
Doubts examine_process();
// Has each link ask for what it sent to be acknowledged. `anew` also has each collective that stands still ask its peer
// once more whether it waits in vain.
Evidence examine_lanes(bool anew);

}  // namespace weft
