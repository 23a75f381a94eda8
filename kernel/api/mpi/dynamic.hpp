// The entry points for communicators that may join jobs.
#pragma once

#include "kernel/communicator/communicator.hpp"

namespace weft::mpi {

Result<Ref<Communicator>> comm_get_parent();
Result<> comm_disconnect(Communicator& comm);

}  // namespace weft::mpi
