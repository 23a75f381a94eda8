#include "kernel/recovery/trouble.hpp"

#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/recovery/mishaps.hpp"

namespace weft {
namespace {

// Nobody ever locks it, so it favours no thread and every shortcut declines.
Lane& closed_lane() {
  static auto& lane = *new Lane(this_node(), 0);
  return lane;
}

}  // namespace

Error Trouble::explain() const {
  if (revoked) return revocation();
  // Another thread may be about to assess it.
  return failed == 1 ? failure_of(first_failed) : fail(MPIX_ERR_PROC_FAILED, "ranks have failed");
}

void assess(Endpoint& endpoint, const Group& local, Context context) {
  Trouble& trouble = endpoint.trouble;
  const Group& peers = endpoint.peers();
  if (const std::vector<Loss> losses = losses_in(peers, local); !losses.empty()) {
    const ProcessName first = losses.front().process;
    trouble.first_failed = peers.rank_of(first).value_or(local.rank_of(first).value_or(Rank{}));
    trouble.failed = static_cast<int>(losses.size());
    if (!trouble.any()) trouble.doomed_at = losses.front().heard_at + Loss::grace;
  }
  const auto names_revoked = [&](Context named) { return is_revoked(CommunicatorName::of(named, local, peers)); };
  if (names_revoked(context) || names_revoked(trouble.sponsor)) {
    trouble.revoked = true;
    trouble.doomed_at = 0;
    endpoint.divert_shortcuts(closed_lane());
  }
}

}  // namespace weft
