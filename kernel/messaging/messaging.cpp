#include "kernel/messaging/messaging.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "kernel/control/service.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/messaging/waiting.hpp"

namespace weft {

constinit Node* started_node = nullptr;
constinit std::array<Lane*, lane_count> started_lanes{};

namespace {

using Phase = Presence::Phase;

constinit std::atomic<bool> lanes_made = false;
constinit std::mutex linking;
constinit std::atomic<bool> linked = false;

// Whether this side must stay for the peer's sake. A send that the peer can no longer match is the program's fault,
// and no reason to hang.
bool owes(const Channel& channel) {
  if (channel.lost || (channel.guest != nullptr && channel.has_ended())) return false;
  const Presence& peer = channel.presence();
  const Phase phase = peer.phase;
  if (phase <= Phase::active && channel.unanswered > 0) return true;
  if (phase <= Phase::stopping && channel.transfers > 0) return true;
  const bool unsent = channel.has_notes() || !channel.backlog.empty();
  if (RemoteChannel* remote = channel.remote()) {
    return unsent || !remote->link().settle() || (channel.arriving != nullptr && phase != Phase::stopped);
  }
  // A peer that has stopped may start again.
  return unsent && !channel.has_ended();
}

// Whether a receive that the program has freed can still get its message, whose sender would otherwise wait for ever.
bool expects(Lane& lane, const Request& receive) {
  if (!receive.flags.detached) return false;
  const auto can_send = [&](Rank rank) {
    const Channel& channel = lane.channel(receive.endpoint->peers().member(rank));
    return channel.presence().phase <= Phase::active && !channel.has_ended();
  };
  if (receive.envelope.source != any_source) return can_send(receive.envelope.source);
  for (int rank = 0; rank < receive.endpoint->peers().size(); ++rank) {
    if (can_send(Rank{rank})) return true;
  }
  return false;
}

bool settled() {
  return std::ranges::none_of(started_lanes, [](Lane* lane) {
    const std::lock_guard lock(*lane);
    bool expecting = false;
    lane->posted.for_each([&](const Request& receive) { expecting = expecting || expects(*lane, receive); });
    if (expecting) return true;
    const auto owes_remote = [](auto& entry) { return owes(entry.second.channel()); };
    if (lane->remote && std::ranges::any_of(lane->remote->channels(), owes_remote)) return true;
    return std::ranges::any_of(lane->channels, [](const auto& channel) { return channel && owes(*channel); });
  });
}

void enter(Phase phase) {
  started_node->own().phase = phase;
  if (has_links()) under_each_lane([](Lane& lane) { lane.remote->tell_phase(); });
}

}  // namespace

Result<> start_messaging(const Job& job) {
  if (started_node == nullptr) {
    auto opened = std::make_unique<Node>();
    WEFT_TRY(opened->open(job));
    started_node = opened.release();
    linked = job.spans_nodes();
    // The shortcuts, which carry no types, serve only a favoured thread.
    if (!settings().check) BiasedLock::enable_bias();
    for (int index = 0; index < lane_count; ++index) started_lanes[index] = new Lane(*started_node, index);
    lanes_made = true;
  }
  WEFT_TRY(start_service(job));
  enter(Phase::active);
  return {};
}

void stop_messaging() {
  enter(Phase::stopping);
  wait_until(every_lane, settled);
  // Peers on other nodes need their frames acknowledged for as long as this process lives.
  if (!has_links()) stop_service();
  enter(Phase::stopped);
}

bool has_links() { return linked; }

// The service thread looks at the remote parts without a lock, so it must not see them come.
Result<> require_links() {
  const std::lock_guard once(linking);
  if (linked) return {};
  stop_service();
  under_each_lane([](Lane& lane) { lane.remote = std::make_unique<RemoteLane>(lane); });
  linked = true;
  return start_service(started_node->job());
}

bool has_lanes() { return lanes_made; }

Lane& spare_lane() {
  started_lanes[0]->own.use(started_lanes[0]->topic);
  return *started_lanes[0];
}

}  // namespace weft
