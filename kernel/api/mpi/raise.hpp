// Chooses and runs the error handler for a call that failed, in any binding.
#pragma once

#include <cstdint>

#include "kernel/error/scope.hpp"

namespace weft {

// Gives the code to return. Without a scope, the error goes to the one blamed, to MPI_COMM_SELF, or to the initial
// handler.
int raise_on(const ErrorScope* scope, const char* call, Error error);
// For calls that are given the handler of the object that they failed to make.
int raise_through(std::uintptr_t handler, const char* call, Error error);

}  // namespace weft
