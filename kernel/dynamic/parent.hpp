// The children's side of a spawn: the intercommunicator to those who have started this job.
#pragma once

#include "kernel/communicator/communicator.hpp"

namespace weft {

// Once the job has been joined.
bool was_spawned();
// Does nothing in a job that was not spawned. Collective over `world`.
Result<> meet_parents(Communicator& world);
// Null if there is none, or no longer.
Ref<Communicator> parents();
// Call before any communicator's handle is withdrawn.
void note_freeing(Communicator& communicator);
// At the end of the world model.
void leave_parents();

// MPI_APPNUM, which the parents may have chosen.
int application_number();

}  // namespace weft
