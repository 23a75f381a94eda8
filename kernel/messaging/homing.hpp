// Keeps the ranks of a crowded job spread evenly over its CPUs while they wait for each other. They then go at the pace
// of the fullest CPU, and the system is slow to move a process that has just run, as one that yields always has.
#pragma once

#include "ipc/clock.hpp"

namespace weft {

// Call these after a yield: the second if something else has kept the CPU for long, for the system then knows best.
// The first moves the thread to its rank's CPU now and then, and leaves it as free to move as it was. It says whether
// there is a lull: so many ranks are dormant that each of the others has a CPU.
bool go_home_if_due(ipc::Nanoseconds now);
void put_off_going_home(ipc::Nanoseconds now);

}  // namespace weft
