// A team or an active set is a communicator of OpenSHMEM's own session, and a context is a name for a team.
#pragma once

#include "kernel/communicator/communicator.hpp"

namespace weft::shmem {

// Collective. Makes the predefined teams and the default context, and gives the world's members.
Result<Communicator*> begin_teams(Session& session);
// Ends every team and context. The session retires their communicators.
void end_teams();

}  // namespace weft::shmem
