// Under another launcher, a bootstrap plugin tells this process its rank, and leads it to its node's agent.
#pragma once

#include <optional>

#include "kernel/control/launcher.hpp"

namespace weft {

// Tries the plugins whose launchers' variables are set, and waits for all ranks to come. Gives nothing if none can
// talk to its launcher, and then `reasons` says why. Once one has talked, a failure is final.
Result<std::optional<Launcher>> launch_directly(std::string& reasons);

// Both do nothing unless a plugin is still open. The agents can end a job by themselves, so the plugin is closed as
// soon as MPI is first out of use: a launcher would take it amiss if the process then ended without a word.
void close_bootstrap();
void abort_through_launcher(int status);

}  // namespace weft
