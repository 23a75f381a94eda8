// PayloadStore gives a lane the memory for the bytes of messages that wait for their receives.
#pragma once

#include <algorithm>
#include <bit>

#include "kernel/object/shelves.hpp"

namespace weft {

// It keeps the blocks of a backlog for the next. Malloc would give them back to the system, and fault them in again
// at several times the cost of their copies.
class PayloadStore {
 public:
  // No longer a message is ever kept.
  static constexpr Bytes longest = 1 << 20;

  static constexpr Bytes highest_budget = 32 << 20;

  // It keeps spare blocks only as far as those and the ones in use have no more than `budget`.
  explicit PayloadStore(Bytes budget) : budget_(std::min(budget, highest_budget)) {}

  std::byte* take(Bytes size) {
    const int grade = Grades::of(size);
    if (!shelves_.has(grade)) [[unlikely]] {
      shelves_.trim(std::max<Bytes>(budget_ - in_use_ - size, 0), grade);
    }
    std::byte* const block = shelves_.take(grade).release();
    in_use_ += Grades::size_of(grade);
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

  Shelves<Grades> shelves_;
  Bytes budget_;
  Bytes in_use_ = 0;
};

}  // namespace weft
