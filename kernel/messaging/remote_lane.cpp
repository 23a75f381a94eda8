#include "kernel/messaging/remote_lane.hpp"

#include <algorithm>

#include "kernel/control/settings.hpp"
#include "kernel/guest/guest_book.hpp"
#include "kernel/guest/guest_lane.hpp"
#include "kernel/link/address_book.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/recovery/mishaps.hpp"

namespace weft {
namespace {

// The windows of all links together, while there are few enough. It bounds what can arrive after credit has run out.
constexpr Bytes windows_in_all = 8 << 20;
// Longer than a waiting rank's naps. A survey that has rested for longer belongs to a wait that is over.
constexpr ipc::Nanoseconds survey_lapse = 200 * ipc::millisecond;

constinit std::atomic<Bytes> link_count = 0;
constinit std::atomic<Bytes> window = link::Grant::widest_window;

}  // namespace

RemoteLane::RemoteLane(Lane& lane)
    : lane_(lane),
      board_(*this, lane.node.job().self.job, lane.node.job().size, settings().link_timeout * ipc::millisecond) {}

RemoteChannel& RemoteLane::channel(LocalRank peer) {
  if (latest_ == nullptr || latest_->channel().peer() != peer) {
    board_.link(lane_.node.rank_of(peer));
    latest_ = &channels_.at(peer);
  }
  return *latest_;
}

link::Receiver& RemoteLane::receiver_for(link::Link& link) {
  window = std::clamp(windows_in_all / ++link_count, link::Grant::least_window, link::Grant::widest_window);
  RemoteChannel& remote = channels_.try_emplace(lane_.node.local_rank(link.peer()), lane_, link).first->second;
  if (board_.is_guest(link.peer())) lane_.guests->adopt(link.peer(), remote.channel());
  if (has_failed(remote.channel().process())) remote.channel().lose();
  if (lane_.own.phase > Presence::Phase::active) tell_phase(remote);
  return remote;
}

bool RemoteLane::can_skip_poll() {
  if (lane_.hot.empty() || board_.has_pending() || board_.armed()) return false;
  const ipc::Nanoseconds now = ipc::now();
  if (now - polled_at_ < quiet_period) return true;
  polled_at_ = now;
  return false;
}

void RemoteLane::tell_phase() {
  for (auto& [peer, remote] : channels_) tell_phase(remote);
}

void RemoteLane::tell_phase(RemoteChannel& remote) {
  lane_.tell(remote.channel(), FrameKind::phase, PhaseFrame{static_cast<std::uint8_t>(lane_.own.phase.load())});
}

void RemoteLane::end(Rank peer) {
  const auto remote = channels_.find(lane_.node.local_rank(peer));
  if (remote == channels_.end()) return;
  remote->second.channel().presence().phase = Presence::Phase::stopped;
  board_.end(peer);
}

void RemoteLane::forget(Rank peer) {
  board_.forget(peer);
  channels_.erase(lane_.node.local_rank(peer));
  latest_ = nullptr;
  --link_count;
}

std::uint32_t RemoteLane::survey() {
  const ipc::Nanoseconds now = ipc::now();
  if (now - std::exchange(surveyed_at_, now) > survey_lapse) conclude_survey();
  return survey_;
}

link::Grant RemoteLane::grant() {
  return {window.load(std::memory_order_relaxed), lane_.own.congested.load(std::memory_order_relaxed)};
}

std::optional<std::string> RemoteLane::locate(Epoch epoch, Rank peer, bool afresh) {
  return link::address_book().locate(epoch, peer, lane_.topic, afresh);
}

void RemoteLane::give_up(Epoch epoch, Rank peer, std::string_view cause) {
  if (board_.is_guest(peer)) {
    const Channel& lost = channel(lane_.node.local_rank(peer)).channel();
    lost.guest->depart(lost.presence().phase, fmt::format("its link failed: {}", cause));
    return review_guests_soon();
  }
  const std::string host = link::address_book().host_of(peer);
  link::address_book().report_failure(epoch,
                                      fmt::format("its link to rank {} on {} failed: {}", number(peer), host, cause));
}

bool RemoteLane::has_finalized(Rank peer) {
  return channel(lane_.node.local_rank(peer)).channel().presence().phase >= Presence::Phase::stopping;
}

bool RemoteLane::is_lost(Rank peer) { return channels_.at(lane_.node.local_rank(peer)).channel().lost; }

bool RemoteLane::set_alarm(ipc::Nanoseconds at) {
  if (alarm_.descriptor() < 0) {
    if (!alarm_.open()) return false;
    rouse();
  }
  return alarm_.set(at);
}

void RemoteLane::rouse() { lane_.node.knock(lane_.node.self()); }

}  // namespace weft
