// Makes room for the descriptors that the agent holds for its ranks.
#pragma once

#include <sys/resource.h>

namespace weft::launch {

// Raises this process's limit as far as it may go, and throws a Failure if that is too little.
// Returns the limit as it was, which is the one that ranks get.
rlimit reserve_open_files(int ranks, int files_per_rank);

}  // namespace weft::launch
