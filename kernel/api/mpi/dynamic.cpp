#include "kernel/api/mpi/dynamic.hpp"

#include "kernel/schedule/collectives.hpp"

namespace weft::mpi {

// Every job is started by a launcher, or alone, and so has no parent.
Result<Ref<Communicator>> comm_get_parent() { return Ref<Communicator>{}; }

// Each member has completed its receives when it calls, so after the barrier nothing is in flight.
Result<> comm_disconnect(Communicator& comm) {
  if (!comm.predefined()) WEFT_TRY(barrier(comm.whole().team()));
  return comm.free();
}

}  // namespace weft::mpi
