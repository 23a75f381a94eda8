// The service thread sleeps with all signals blocked. It answers the agent, and advances the lanes that the program
// leaves alone: when a peer that has waited too long knocks, and by the clock while a lane has work of its own.
#pragma once

#include "kernel/control/job.hpp"

namespace weft {

Result<> start_service(const Job& job);
void stop_service();

}  // namespace weft
