// The runtime is what MPI_Init and all sessions share. It runs for as long as any of them holds it.
#pragma once

#include "kernel/error/result.hpp"

namespace weft {

// Waits for no other process.
Result<> hold_runtime();
void release_runtime();
// Whether MPI may be used now, through the world model or a session.
bool runtime_held();
// Fails unless it may.
Result<> check_runtime_held();

}  // namespace weft
