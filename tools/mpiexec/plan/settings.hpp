// Checks what --set was given. Only the kernel and its plugins know the settings, so the weft command is asked.
#pragma once

#include "tools/mpiexec/plan/options.hpp"

namespace weft::launch {

// Throws a Failure for an unknown name or a bad value. Takes no time if nothing is set.
void check_settings(const Options& options);

}  // namespace weft::launch
