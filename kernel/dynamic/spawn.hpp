// The parents' side of a spawn. The children are a job of their own, under an mpiexec that a broker runs, and they
// connect to a port of the root's.
#pragma once

#include <string>
#include <vector>

#include "kernel/communicator/communicator.hpp"
#include "kernel/object/info.hpp"

namespace weft {

struct Brood {
  std::vector<std::string> command;
  int size;
  const Info* hints;
};

// The broods count only at the root. `error_codes`, unless it is null, gets one for each process that was asked for.
Result<Ref<Communicator>> spawn(Communicator& local, Rank root, Result<std::vector<Brood>> broods, int* error_codes);

}  // namespace weft
