// The extensions with which a program carries on after ranks have failed.
#pragma once

#include "kernel/communicator/communicator.hpp"

namespace weft::mpi {

Result<> comm_revoke(Communicator& comm);
Result<bool> comm_is_revoked(Communicator& comm);

Result<Ref<Group>> comm_get_failed(Communicator& comm);
Result<int> comm_ack_failed(Communicator& comm, int count);
Result<> comm_failure_ack(Communicator& comm);
Result<Ref<Group>> comm_failure_get_acked(Communicator& comm);

Result<> comm_agree(Communicator& comm, int& flag);
Result<Handle> comm_iagree(Communicator& comm, int& flag);
Result<Ref<Communicator>> comm_shrink(Communicator& comm);
Result<Handle> comm_ishrink(Communicator& comm, Ref<Communicator>& survivors);

}  // namespace weft::mpi
