// PayloadStore gives a lane the memory for the bytes of messages that wait for their receives.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "kernel/object/shelves.hpp"

namespace weft {

// It keeps the blocks of a backlog for the next. Malloc would give them back to the system, and fault them in again
// at several times the cost of their copies.
class PayloadStore {
 public:
  // No longer a message is ever kept.
  static constexpr Bytes longest = 1 << 20;

  static constexpr Bytes highest_budget = 32 << 20;

  // It keeps spare blocks only as far as those and the ones in use have no more than `budget`, nor much more than the
  // largest of the recent backlogs. Each grade would otherwise keep what its own worst moment has needed.
  explicit PayloadStore(Bytes budget) : budget_(std::min(budget, highest_budget)) {}

  std::byte* take(Bytes size) {
    const int grade = Grades::of(size);
    const Bytes later_in_use = in_use_ + Grades::size_of(grade);
    peak_ = std::max(peak_, later_in_use);
    turnover_ += Grades::size_of(grade);
    if (turnover_ > backlogs_remembered * std::max(peak_, former_peak_)) [[unlikely]] {
      former_peak_ = std::exchange(peak_, later_in_use);
      turnover_ = 0;
      trim(in_use_, grade);
    }
    if (!shelves_.has(grade)) [[unlikely]] {
      trim(later_in_use, grade);
    }
    std::byte* const block = shelves_.take(grade).release();
    in_use_ = later_in_use;
    return block;
  }

  void give_back(std::byte* payload, Bytes size) {
    Shelves<Grades>::Memory block(payload);
    const int grade = Grades::of(size);
    if (in_use_ + shelves_.spare_bytes() <= budget_) shelves_.put(grade, std::move(block));
    in_use_ -= Grades::size_of(grade);
  }

  Bytes spare_bytes() const { return shelves_.spare_bytes(); }

 private:
  // Steps of 16 bytes, as malloc's are, and from 256 bytes on eight steps to each doubling.
  struct Grades {
    static constexpr Bytes unit = 16;
    static constexpr int steps = 8;
    static constexpr int count = steps * std::bit_width<std::uint64_t>(longest / unit / steps);

    static int of(Bytes size) {
      const auto units = static_cast<std::uint64_t>(std::max<Bytes>(size - 1, 0) / unit);
      const auto doublings = static_cast<int>(std::bit_width(units / (2 * std::uint64_t{steps})));
      return doublings * steps + static_cast<int>(units >> doublings);
    }
    static Bytes size_of(int grade) {
      const int doublings = std::max(grade / steps - 1, 0);
      return (grade - doublings * steps + 1) * unit << doublings;
    }
  };

  // Faulting one in again then costs little beside the copies since.
  static constexpr Bytes backlogs_remembered = 16;

  void trim(Bytes in_use, int grade) {
    const Bytes peak = std::max(peak_, former_peak_);
    shelves_.trim(std::max<Bytes>(std::min(budget_, peak + peak / 4) - in_use, 0), grade);
  }

  Shelves<Grades> shelves_;
  Bytes budget_;
  Bytes in_use_ = 0;
  // Of the bytes in use: in the period in which `turnover_` have been taken, and in the one before.
  Bytes peak_ = 0;
  Bytes former_peak_ = 0;
  Bytes turnover_ = 0;
};

}  // namespace weft
