// The hook points at the start and the end of MPI, and the team in which hooks sum up over the ranks.
#pragma once

#include <functional>

#include "kernel/error/result.hpp"

namespace weft {

class Communicator;
class Session;

// Loads the settings and the hooks, and runs `start` between their points. `call` must last.
Result<> around_init(const char* call, const std::function<Result<>()>& start);
// Within `start`: the phase that began with the end of the previous one is over.
void end_phase(const char* phase);
Result<> around_finalize(const char* call, const std::function<Result<>()>& stop);

// Collective over a new communicator. Gives the hooks their team, if they have none and it spans just this job.
Result<> convene_hooks(Communicator& communicator);
// Collective. Has them sum up, if their team is of this session, which is null for the world model.
void conclude_hooks(const Session* session);
// The same for the end of the world model, which gives them a team if need be.
void conclude_hooks_of_world(Communicator& world);
// Has them sum up for this process alone, unless they have just done it with the others.
void conclude_hooks_at_last();

}  // namespace weft
