// Chooser picks the quicker of two ways to move bytes by timing a few uses of each, now and then. Which is quicker
// depends on the caches between two cores, and changes when the system or a hypervisor moves a process.
#pragma once

#include <array>
#include <cstdint>

#include "ipc/clock.hpp"
#include "kernel/object/units.hpp"

namespace weft {

class Chooser {
 public:
  struct Choice {
    bool other;  // not the usual way
    bool timed;  // record() wants to know what it took
  };

  Choice next() {
    if (untimed_ == 0) return {samples_ >= trial_length, true};
    --untimed_;
    return {other_, false};
  }

  void record(Choice choice, ipc::Nanoseconds time, Bytes bytes);

 private:
  // Uses of one way in a row, so that the caches settle, of which the median counts.
  static constexpr int trial_length = 5;
  static constexpr std::uint16_t shortest_rest = 32;
  static constexpr std::uint16_t longest_rest = 1024;

  std::array<float, 2 * trial_length> costs_{};
  std::uint16_t untimed_ = 0;
  std::uint16_t rest_ = shortest_rest;
  std::uint8_t samples_ = 0;
  bool other_ = false;
};

}  // namespace weft
