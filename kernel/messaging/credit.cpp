#include "kernel/messaging/credit.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "kernel/control/settings.hpp"

namespace weft {
namespace {

// A loop of tests reports at least this often, unless it has real work to do in between.
constexpr ipc::Nanoseconds polling_pulse = 50 * ipc::millisecond;

constinit std::mutex mutex;
constinit Bytes buffered = 0;
constinit Bytes extension = 0;

void show(const Node& node) {
  const bool congested = buffered > settings().unexpected_limit + extension;
  if (node.own().congested.load(std::memory_order_relaxed) != congested) node.own().congested = congested;
}

bool asleep(const Presence& rank) { return rank.sleepers > 0 && rank.doorbell.armed() != 0; }

bool idle(const Presence& rank) {
  return asleep(rank) || rank.phase == Presence::Phase::stopped || ipc::now() - rank.polled_at < polling_pulse;
}

}  // namespace

void Credit::settle() {
  const std::lock_guard lock(mutex);
  buffered += std::exchange(unsettled_, 0);
  if (buffered < settings().unexpected_limit) extension = 0;
  show(*node_);
}

void Credit::extend() {
  const std::lock_guard lock(mutex);
  extension = std::max<Bytes>(buffered, 0);
  show(*node_);
}

bool stalemate(const Node& node, LocalRank awaited) {
  // Follow who waits for whom. As many steps as there are ranks have gone round a cycle.
  for (int steps = 0; awaited != LocalRank::any; ++steps) {
    if (awaited == node.self() || steps == node.size()) return true;
    const Presence& rank = node.presence(awaited);
    if (!idle(rank)) return false;
    awaited = asleep(rank) ? rank.awaited.load() : LocalRank::any;
  }
  for (int rank = 0; rank < node.size(); ++rank) {
    if (LocalRank{rank} != node.self() && !idle(node.presence(LocalRank{rank}))) return false;
  }
  return true;
}

}  // namespace weft
