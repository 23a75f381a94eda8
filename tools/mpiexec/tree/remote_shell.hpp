// The commands that start agents on other hosts. Nothing of the user's program, and no secret, is in them.
#pragma once

#include "tools/mpiexec/plan/program.hpp"
#include "tools/mpiexec/tree/card.hpp"

namespace weft::launch {

bool starts_through_slurm(const Options& options);

// `parent` is whom the agents dial.
Program remote_shell_for(const std::string& host, const Card& parent, const Options& options);
Program srun_for(const std::vector<std::string>& hosts, const Card& parent, const Options& options);

}  // namespace weft::launch
