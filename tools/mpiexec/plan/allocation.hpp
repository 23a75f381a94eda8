// Finds the hosts that a batch system or Kubeflow's MPI operator has given to the job.
#pragma once

#include "tools/mpiexec/plan/hosts.hpp"
#include "tools/mpiexec/plan/options.hpp"

namespace weft::launch {

// Those of the command line's file or list for all programs, or else those of the environment. Empty if there are none.
HostList find_hosts(const Options& options);

// Gives each of Slurm's nodes its count from a text such as "4(x2),1". Tells whether they were equally many.
bool assign_slurm_counts(HostList& nodes, const std::string& counts);

}  // namespace weft::launch
