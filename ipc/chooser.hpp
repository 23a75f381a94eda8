// Chooser picks the quicker of two ways to move bytes by timing a few uses of each, now and then. Which is quicker
// depends on the caches between two cores, and changes when the system or a hypervisor moves a process.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "ipc/clock.hpp"

namespace weft::ipc {

class Chooser {
 public:
  struct Choice {
    bool other;  // not the usual way
    bool timed;  // record() wants to know what it took
  };

  Choice next() {
    const bool challenger = samples_ >= trial_length;
    if (untimed_ == 0) return {other_ != challenger, true};
    --untimed_;
    return {other_ != challenger, false};
  }

  // Whether the next use goes the usual way, and is no part of a trial.
  bool rests_on_usual() const { return untimed_ != 0 && !other_ && samples_ < trial_length; }

  struct Use {
    std::int64_t bytes;
    Nanoseconds time;
    Nanoseconds period = 0;  // since the use before, if the way can also slow what the program does in between
  };

  // `settling` is how many uses the challenger needs before the caches are as it would keep them.
  void record(Choice choice, Use use, int settling = 0);

  // Has `write(choice)` store `bytes`, and records what that took, until the last store has left the processor.
  // The other way is not tried while the usual one takes less than `unbeatable`.
  template <class Write>
  void write(std::int64_t bytes, Write write, Nanoseconds unbeatable = 0) {
    const Choice choice = next();
    const Nanoseconds start = choice.timed ? time_after_stores() : 0;
    write(choice);
    if (!choice.timed) return;
    const Nanoseconds time = time_after_stores() - start;
    if (other_ || samples_ >= trial_length || time >= unbeatable) return record(choice, {bytes, time});
    samples_ = 0;
    untimed_ = shortest_rest;
  }

 private:
  static Nanoseconds time_after_stores();

  static constexpr int trial_length = 6;          // of whose pairs the median counts
  static constexpr std::uint16_t first_rest = 8;  // so that a short exchange pays for no trial
  static constexpr std::uint16_t shortest_rest = 128;
  static constexpr std::uint16_t longest_rest = 2048;

  using Samples = std::array<float, 2 * trial_length>;  // of the way in use, and then of its challenger

  Samples costs_{};
  Samples periods_{};
  std::uint16_t untimed_ = first_rest;
  std::uint16_t rest_ = shortest_rest;
  std::uint8_t samples_ = 0;
  bool other_ = false;
};

// A chooser for each doubling of size from `Smallest`. The last serves all that are larger.
template <std::int64_t Smallest, std::size_t Classes>
class ChooserBySize {
 public:
  Chooser& operator[](std::int64_t size) {
    return choosers_[std::min<std::size_t>(std::bit_width<std::uint64_t>(size / Smallest / 2), Classes - 1)];
  }

 private:
  std::array<Chooser, Classes> choosers_;
};

}  // namespace weft::ipc
