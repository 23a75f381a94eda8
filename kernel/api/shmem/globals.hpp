// Moves the executable's variables into shared memory, at the addresses that they have, so that neighbours can map them
// as they do the heap. They stay there until the process ends, and a child from fork still gets a copy.
#pragma once

#include "kernel/error/result.hpp"

namespace weft::shmem {

// Fails if another thread, or a pending operation of MPI, might write a variable while it moves.
Result<> check_globals_are_still();
// Needs the runtime. After a failure the variables are as usable as before.
Result<> share_globals();

}  // namespace weft::shmem
