#include "kernel/recovery/mishaps.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "kernel/communicator/context_block.hpp"
#include "kernel/group/group.hpp"

namespace weft {
namespace {

struct Chronicle {
  std::mutex mutex;
  std::vector<Loss> losses;
  std::set<ProcessName> failed;
  std::set<CommunicatorName> revoked;
};

Chronicle& chronicle() {
  static auto& chronicle = *new Chronicle;
  return chronicle;
}

}  // namespace

constinit std::atomic<int> mishap_count = 0;

CommunicatorName CommunicatorName::of(Context context, const Group& local, const Group& peers) {
  return {two_group_twin(context), std::min(local.member(Rank{0}), peers.member(Rank{0}))};
}

bool record_loss(ProcessName process) {
  const std::lock_guard lock(chronicle().mutex);
  if (!chronicle().failed.insert(process).second) return false;
  chronicle().losses.push_back({process, ipc::now()});
  ++mishap_count;
  return true;
}

bool record_revocation(CommunicatorName name) {
  const std::lock_guard lock(chronicle().mutex);
  if (!chronicle().revoked.insert(name).second) return false;
  ++mishap_count;
  return true;
}

bool has_failed(ProcessName process) {
  if (!has_mishaps()) return false;
  const std::lock_guard lock(chronicle().mutex);
  return chronicle().failed.contains(process);
}

bool is_revoked(CommunicatorName name) {
  if (!has_mishaps()) return false;
  const std::lock_guard lock(chronicle().mutex);
  return chronicle().revoked.contains(name);
}

std::vector<Loss> losses_in(const Group& group, const Group& other) {
  std::vector<Loss> found;
  if (!has_mishaps()) return found;
  const std::lock_guard lock(chronicle().mutex);
  for (const Loss& loss : chronicle().losses) {
    if (group.rank_of(loss.process) || (&other != &group && other.rank_of(loss.process))) found.push_back(loss);
  }
  return found;
}

Result<> check_members(const Group& group) {
  const std::vector<Loss> losses = losses_in(group, group);
  if (losses.empty() || ipc::now() < losses.front().heard_at + Loss::grace) return {};
  return failure_of(group.rank_of(losses.front().process).value_or(Rank{}));
}

Error failure_of(Rank rank) { return fail(MPIX_ERR_PROC_FAILED, "rank {} has failed", number(rank)); }

Error revocation() { return fail(MPIX_ERR_REVOKED, "the communicator has been revoked"); }

}  // namespace weft
