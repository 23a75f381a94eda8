// The service thread sleeps with all signals blocked. It answers the agent, and advances the lanes that the program
// leaves alone: when a peer that has waited too long knocks, and by the clock while a lane has work of its own.
// Between nodes it also waits on the transport for a program that sleeps or computes, and supervises the sidecar.
#pragma once

#include "kernel/control/job.hpp"

namespace weft {

// Does nothing if it runs already.
Result<> start_service(const Job& job);
void stop_service();

}  // namespace weft
