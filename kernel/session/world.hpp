// The world model: MPI_COMM_WORLD and MPI_COMM_SELF, which exist between MPI_Init and MPI_Finalize, once in a process.
#pragma once

#include "kernel/error/result.hpp"

namespace weft {

enum class WorldState { unborn, running, finalized };

WorldState world_state();

// Waits for no other process.
Result<> start_world(int thread_level);
Result<> finalize_world();

// What start_world was asked for. Every level is granted, since the kernel is always safe for threads.
int world_thread_level();
bool started_world_on_this_thread();

}  // namespace weft
