// Makes room for the descriptors that the agent holds for its ranks.
#pragma once

#include <sys/resource.h>

namespace weft::launch {

// Raises this process's limit as far as it may go. Returns the limit as it was, which is the one that ranks get.
rlimit raise_open_files();
// Throws a Failure if the hard limit is too low. `others` are for the hosts below this one.
void check_open_files(const rlimit& limit, int ranks, int files_per_rank, int others);

}  // namespace weft::launch
