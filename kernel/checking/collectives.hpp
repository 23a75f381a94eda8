// The checking mode has each rank tell the next, around its communicator, which collective it calls. One that finds a
// difference ends the job. That takes one message, and a blocking call waits for no rank but the one before.
#pragma once

#include "kernel/schedule/form.hpp"

namespace weft {

class Communicator;
class Reduction;
class Schedule;

// Before it starts. `op` is null unless it is a reduction.
[[gnu::cold]] void check_collective(Communicator& comm, const Schedule& schedule, Form::Mode mode, const Reduction* op);
// Before the barrier of MPI_Finalize, which would otherwise meet one of the program's.
[[gnu::cold]] void check_finalize(Communicator& world);
// Waits until the calls that did not block have been compared too.
[[gnu::cold]] void finish_comparing();

}  // namespace weft
