// Starts the process of a rank, or of a helper.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "ipc/descriptor.hpp"
#include "tools/mpiexec/plan/program.hpp"

namespace weft::launch {

struct StandardStreams {
  ipc::Descriptor input;
  ipc::Descriptor output;
  ipc::Descriptor errors;
};

// What is left empty is inherited.
struct ProcessSetup {
  Variables variables;  // on top of the program's
  StandardStreams streams;
  std::vector<unsigned long> cpus;  // an affinity mask
  std::optional<rlimit> open_files;
  bool own_group = false;
};

// Returns once the program runs, or throws a Failure. The process is killed if this one dies.
pid_t spawn(const Program& program, const ProcessSetup& setup);

}  // namespace weft::launch
