#include "kernel/api/mpi/recovery.hpp"

#include <algorithm>
#include <climits>

#include "kernel/messaging/waiting.hpp"
#include "kernel/recovery/agreement.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/recovery/notices.hpp"
#include "kernel/recovery/shrink.hpp"

namespace weft::mpi {
namespace {

// They keep the order in which this process heard of them, so a later list begins with every earlier one.
Ref<Group> first_failed(const Communicator& comm, int most) {
  Members members;
  for (const Loss& loss : losses_in(comm.peers(), comm.group())) {
    if (members.size() < most) members.append(loss.process);
  }
  return make_group(std::move(members), comm.session());
}

}  // namespace

Result<> comm_revoke(Communicator& comm) {
  revoke(comm.team());
  return {};
}

Result<bool> comm_is_revoked(Communicator& comm) {
  return test_for(comm.lane().topic, [&] { return comm.trouble.revoked.load(); });
}

Result<Ref<Group>> comm_get_failed(Communicator& comm) { return first_failed(comm, INT_MAX); }

Result<int> comm_ack_failed(Communicator& comm, int count) {
  const int wanted = first_failed(comm, count)->size();
  int before = comm.trouble.acknowledged;
  while (before < wanted && !comm.trouble.acknowledged.compare_exchange_weak(before, wanted)) {
  }
  return std::max(before, wanted);
}

Result<> comm_failure_ack(Communicator& comm) { return comm_ack_failed(comm, INT_MAX).error(); }

Result<Ref<Group>> comm_failure_get_acked(Communicator& comm) { return first_failed(comm, comm.trouble.acknowledged); }

Result<> comm_agree(Communicator& comm, int& flag) {
  FlagAgreement agreement(comm, flag);
  return run(comm, agreement);
}

Result<Handle> comm_iagree(Communicator& comm, int& flag) {
  return launch(comm, std::make_unique<FlagAgreement>(comm, flag));
}

Result<Ref<Communicator>> comm_shrink(Communicator& comm) { return shrink(comm); }

Result<Handle> comm_ishrink(Communicator& comm, Ref<Communicator>& survivors) {
  PendingDuplicate pending = WEFT_TRY(start_shrink(comm));
  survivors = std::move(pending.communicator);
  return pending.request;
}

}  // namespace weft::mpi
