// Pacer decides, for the links of one lane, whether a record leaves at once or is held to share a system call with
// those that follow. It sets the alarm that sends what the program leaves held.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "kernel/link/surroundings.hpp"

namespace weft::link {

// How one link's program sends. A burst is the records that come in quick succession between two turns to receive.
struct Habit {
  // Where a post takes no system call, only a long burst of short records repays an alarm.
  static constexpr std::uint32_t shortest_stream = 32;
  static constexpr Bytes longest_streamed = 2 << 10;
  // The peer then works on one frame while the next is filled, and a frame fits one of the libraries' buffers.
  static constexpr std::uint32_t records_per_frame = 16;
  static constexpr Bytes bytes_per_frame = 8000;

  bool streams() const { return std::max(burst, former_burst) >= shortest_stream; }
  // Whether the latest record may wait for another, with which its frame would have that size.
  bool may_hold(Bytes frame_size) const {
    return !posts_are_cheap ||
           (streams() && burst > 1 && burst % records_per_frame != 0 && frame_size <= bytes_per_frame);
  }
  // Holding the last record of a burst saves nothing, and the burst before is the best guess at its length.
  bool burst_seems_over() const { return burst == std::max(former_burst, 2U); }

  std::uint64_t turn = 0;
  std::uint32_t burst = 0;
  std::uint32_t former_burst = 0;
  std::int32_t bursts_in_a_row = 0;
  bool posts_are_cheap = false;
  ipc::Nanoseconds held_at = 0;  // 0 unless it is holding
};

class Pacer {
 public:
  explicit Pacer(Surroundings& surroundings) : surroundings_(surroundings) {}

  void note_receiving() { ++turns_; }
  // Whether the next record will be part of a burst.
  bool goes_on(const Habit& habit) const {
    return !habit.posts_are_cheap && (habit.turn == turns_ || habit.bursts_in_a_row > 0);
  }
  // Call for each record, and then hold() if the habit allows that, unless it must wait anyway.
  void count(Habit& habit, Bytes payload_size) const;
  bool hold(Habit& habit);
  void note_sent(const Habit& habit) {
    if (!habit.posts_are_cheap || habit.streams()) sent_at_ = surroundings_.now();
  }
  // Call for each link that has been flushed, and then finish_flush().
  void note_flushed(Habit& habit) const;
  void finish_flush();

  // Needs no lock.
  bool holding() const { return holding_.load(std::memory_order_relaxed); }

 private:
  bool begin_holding();
  bool set_alarm(ipc::Nanoseconds now);

  Surroundings& surroundings_;
  std::uint64_t turns_ = 1;
  ipc::Nanoseconds sent_at_ = 0;
  ipc::Nanoseconds alarm_at_ = 0;
  ipc::Nanoseconds held_at_ = 0;
  ipc::Nanoseconds period_ = 0;  // between the last two holds
  int dear_alarms_ = 0;          // in a row
  std::atomic<bool> holding_ = false;
};

}  // namespace weft::link
