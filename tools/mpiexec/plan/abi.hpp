// Makes a program that was built for another MPI load Weft's library of that ABI. See tools/loader.
#pragma once

#include "tools/mpiexec/plan/program.hpp"

namespace weft::launch {

// Changes the environment, unless the program is plainly built for this Weft. Throws a Failure for a bad choice.
void arrange_abi(Program& program);

}  // namespace weft::launch
