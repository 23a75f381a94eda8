// ErrorScope is an object on which errors are raised: a communicator, a session, a window or a file.
#pragma once

#include "kernel/object/object.hpp"

namespace weft {

class ErrorScope : public Object {};

// Directs this thread's latest failure to `scope`, for calls such as MPI_Wait that name none themselves.
void blame(ErrorScope& scope);

}  // namespace weft
