#include "kernel/control/lane_watch.hpp"

#include <mutex>

#include "kernel/messaging/progress.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/under_lanes.hpp"

namespace weft {
namespace {

// Stay with a lane for as long as a peer takes to answer.
constexpr ipc::Nanoseconds lingering = 20 * ipc::microsecond;
// A lane that keeps moving must not keep the thread from the others and from the agent.
constexpr ipc::Nanoseconds longest_turn = 500 * ipc::microsecond;
// Two knocks can bring two looks in a row, between which this thread has had the program's core. Driving its links for
// that would arm them, and the program would knock again. This is less than a tick.
constexpr ipc::Nanoseconds shortest_absence = 200 * ipc::microsecond;

}  // namespace

bool LaneWatch::look(bool asked, std::span<const pollfd> sources) {
  const std::uint32_t polls = lane_.polls.load(std::memory_order_relaxed);
  const ipc::Nanoseconds now = ipc::now();
  const bool polled = std::exchange(polls_, polls) != polls;
  if (polled) polled_at_ = now;
  const bool attended =
      polled || (lane_.remote && lane_.remote->left_at != polls && now - polled_at_ < shortest_absence);
  const bool used = (lane_.own.lanes & lane_.topic) != 0;
  const bool for_links = lane_.remote && links_need_driving(attended && lane_.remote->left_at != polls, sources);
  return (for_links || (used && (asked || (lane_.watched && !attended)))) && drive();
}

bool LaneWatch::links_need_driving(bool attended, std::span<const pollfd> sources) {
  const link::Switchboard& board = lane_.remote->board();
  if (sources[1].revents != 0) {
    lane_.remote->alarm().clear();
    if (board.holding()) return true;
  }
  return board.armed() ? (sources[0].revents | sources[2].revents) != 0 || ipc::now() >= deadline_ : !attended;
}

ipc::Nanoseconds LaneWatch::prepare(std::span<pollfd> sources) {
  armed_ = lane_.remote && lane_.remote->board().armed();
  sources[0] = {armed_ ? descriptor_ : -1, POLLIN, 0};
  sources[1] = {lane_.remote ? lane_.remote->alarm().descriptor() : -1, POLLIN, 0};
  sources[2] = {armed_ ? guest_descriptor_ : -1, POLLIN, 0};
  return armed_ ? deadline_ : ipc::never;
}

// Advances the lane until it has nothing to do, or until the program is back.
bool LaneWatch::drive() {
  bool moved = false;
  const ipc::Nanoseconds start = ipc::now();
  for (ipc::Nanoseconds moved_at = 0; !stopping_; ipc::relax()) {
    const GuestOf guest(lane_);
    if (moved_at != 0 && lane_.polls != polls_) break;
    // A program that has polled since the last look goes on to do so, and arming its port would only slow it.
    const bool back = lane_.polls != polls_;
    const bool moving = advance();
    polls_ = lane_.polls;
    moved |= moving;
    const ipc::Nanoseconds now = ipc::now();
    if (moving || moved_at == 0) moved_at = now;
    const bool turn_over = lane_.remote && now - start > longest_turn;
    if (moved && now - moved_at < lingering && !turn_over) continue;
    lane_.watched = lane_.has_work() && lane_.own.phase != Presence::Phase::stopped;
    if (lane_.remote && !back) arm();
    if (turn_over) deadline_ = now;
    break;
  }
  return moved;
}

bool LaneWatch::advance() {
  if (!lane_.remote) return progress(lane_, Driver::service);
  link::Switchboard& board = lane_.remote->board();
  board.disarm();
  if (lane_.own.phase != Presence::Phase::stopped) return progress(lane_, Driver::service);
  // The buffers of sends that were left unfinished may be gone.
  const bool moved = lane_.remote->poll(Driver::service);
  board.flush();
  return moved;
}

void LaneWatch::arm() {
  link::Switchboard& board = lane_.remote->board();
  deadline_ = ipc::after(board.arm());
  descriptor_ = board.descriptor();
  guest_descriptor_ = board.guest_descriptor();
}

}  // namespace weft
