// The world model: MPI_COMM_WORLD and MPI_COMM_SELF, which exist between MPI_Init and MPI_Finalize, once in a process.
#pragma once

#include "kernel/error/result.hpp"

namespace weft {

enum class WorldState { unborn, running, finalized };

WorldState world_state();

Result<> start_world(int thread_level);
Result<> finalize_world();

// These two fail unless the world is running.
Result<int> world_thread_level();
Result<bool> started_world_on_this_thread();

}  // namespace weft
