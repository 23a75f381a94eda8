#include "kernel/messaging/messaging.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>

#include "kernel/control/service.hpp"
#include "kernel/messaging/waiting.hpp"

namespace weft {
namespace {

using Phase = Presence::Phase;

constinit Node* node = nullptr;
constinit std::array<Lane*, lane_count> lanes{};

// Whether this side must stay for the peer's sake. A send that the peer can no longer match is the program's fault,
// and no reason to hang.
bool owes(const Channel& channel) {
  const Presence& peer = channel.presence();
  const Phase phase = peer.phase;
  if (phase <= Phase::active && channel.unanswered > 0) return true;
  if (phase <= Phase::stopping && channel.transfers > 0) return true;
  if (!channel.has_notes() && channel.backlog.empty()) return false;
  // A peer that has stopped may start again, unless it has ended.
  return phase != Phase::stopped || kill(peer.passport.pid, 0) == 0 || errno != ESRCH;
}

bool settled() {
  return std::ranges::none_of(lanes, [](Lane* lane) {
    const std::lock_guard lock(*lane);
    return std::ranges::any_of(lane->channels, [](const auto& channel) { return channel && owes(*channel); });
  });
}

}  // namespace

Result<> start_messaging(const Job& job) {
  if (node == nullptr) {
    auto opened = std::make_unique<Node>();
    WEFT_TRY(opened->open(job));
    node = opened.release();
    BiasedLock::enable_bias();
    for (int index = 0; index < lane_count; ++index) lanes[index] = new Lane(*node, index);
  }
  WEFT_TRY(start_service(job));
  node->own().phase = Phase::active;
  return {};
}

void stop_messaging() {
  node->own().phase = Phase::stopping;
  wait_until(every_lane, settled);
  stop_service();
  node->own().phase = Phase::stopped;
}

const Node& this_node() { return *node; }
Lane& lane_at(int index) { return *lanes[index]; }

Lane& spare_lane() {
  lanes[0]->own.use(lanes[0]->topic);
  return *lanes[0];
}

}  // namespace weft
