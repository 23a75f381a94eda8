#include "kernel/link/pacer.hpp"

#include <algorithm>
#include <utility>

#include "ipc/timer.hpp"

namespace weft::link {
namespace {

using ipc::microsecond;
using ipc::Nanoseconds;

// A pause in sending of more than a few system calls ends a burst. Sends on other links are no pause.
constexpr Nanoseconds burst_gap = 10 * microsecond;
// With the time to wake the service thread, a held frame leaves within 100 µs.
constexpr Nanoseconds longest_hold = 70 * microsecond;
// No hold begins with less than this left on the alarm. One that lasts longer was not worth it.
constexpr Nanoseconds usual_hold = 20 * microsecond;
// After this many bursts with no lone send between them, a send is taken for the first of another.
constexpr std::int32_t bursts_to_expect_more = 16;
// A program that computes before it waits has that guess made for it only this seldom.
constexpr std::int32_t bursts_after_long_hold = 64;
// Under some hypervisors an alarm takes longer to set than a frame to send, and then that guess never pays.
constexpr Nanoseconds dear_alarm = 10 * microsecond;
constexpr int dear_alarms_to_be_sure = 3;
constexpr std::int32_t bursts_after_dear_alarms = 4096;

}  // namespace

void Pacer::count(Habit& habit, Bytes payload_size) const {
  if (std::exchange(habit.turn, turns_) != turns_) {
    habit.former_burst = std::exchange(habit.burst, 0);
    habit.bursts_in_a_row = habit.former_burst > 1 ? std::min(habit.bursts_in_a_row + 1, bursts_to_expect_more)
                                                   : std::min(habit.bursts_in_a_row, 0);
  }
  ++habit.burst;
  if (habit.posts_are_cheap && payload_size > Habit::longest_streamed) habit.former_burst = habit.burst = 1;
}

bool Pacer::hold(Habit& habit) {
  if (habit.burst == 1 && habit.bursts_in_a_row < bursts_to_expect_more) return false;
  const Nanoseconds now = surroundings_.now();
  if (habit.burst > 1 && now - sent_at_ > burst_gap) {
    habit.burst = 1;
    return false;
  }
  if (habit.burst_seems_over()) return false;
  if (!holding() && !begin_holding()) return false;
  habit.held_at = now;
  if (habit.burst == 1 && dear_alarms_ == dear_alarms_to_be_sure) habit.bursts_in_a_row = -bursts_after_dear_alarms;
  return true;
}

// The service thread ignores an alarm that finds nothing held, and this thread may lose its core at any point. So the
// flag goes up before the time is read by which an alarm is still to come.
[[gnu::noinline]] bool Pacer::begin_holding() {
  holding_.store(true, std::memory_order_seq_cst);
  if (set_alarm(surroundings_.now())) return true;
  holding_.store(false, std::memory_order_relaxed);
  return false;
}

// An alarm that goes off for nothing costs many times more than setting it, so it is put off if the next hold would
// come too late to do that.
bool Pacer::set_alarm(Nanoseconds now) {
  period_ = now - std::exchange(held_at_, now);
  if (alarm_at_ - now > std::max(usual_hold, period_ + period_ / 2)) return true;
  if (!surroundings_.set_alarm(now + longest_hold)) return false;
  alarm_at_ = now + longest_hold;
  const Nanoseconds spent = surroundings_.now() - now;
  dear_alarms_ = spent > dear_alarm ? std::min(dear_alarms_ + 1, dear_alarms_to_be_sure) : 0;
  // That was no pause of the program's, and the next hold comes that much sooner if it sets no alarm.
  sent_at_ += spent;
  held_at_ += spent;
  return true;
}

void Pacer::note_flushed(Habit& habit) const {
  if (habit.held_at != 0 && surroundings_.now() - std::exchange(habit.held_at, 0) > usual_hold) {
    habit.bursts_in_a_row = std::min(habit.bursts_in_a_row, bursts_to_expect_more - bursts_after_long_hold);
  }
}

void Pacer::finish_flush() {
  if (!holding()) return;
  holding_.store(false, std::memory_order_relaxed);
  if (period_ < longest_hold) return;
  surroundings_.set_alarm(ipc::never);
  alarm_at_ = 0;
}

}  // namespace weft::link
