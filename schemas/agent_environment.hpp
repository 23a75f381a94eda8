// The environment variables by which a process tells which launcher started it.
#pragma once

#include <array>

namespace weft {

// "RANK@ADDRESS": the rank that the process was started as, and the abstract socket of its node's agent.
constexpr const char* agent_variable = "WEFT_AGENT";

// Other launchers set these, and mpiexec removes them. A process that has one was started by another launcher, even if
// that launcher itself runs under mpiexec.
constexpr std::array foreign_launcher_variables{"PMI_FD", "PMI_PORT", "PMIX_RANK", "SLURM_STEP_NUM_TASKS"};

}  // namespace weft
