// BlockPool recycles the memory in which one lane's links build frames.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "kernel/link/wire.hpp"
#include "kernel/object/shelves.hpp"

namespace weft::link {

// The longest payload that a link copies before it leaves, if it could be lent.
constexpr Bytes longest_copied_payload = 64 << 10;
// The longest that it packs, or copies once it has left: that takes about as long as an acknowledgement.
constexpr Bytes longest_packed_payload = 512 << 10;

struct Block {
  std::unique_ptr<std::byte[]> bytes;
  Bytes size = 0;  // 0 if it is not a pool's
};

class BlockPool {
 public:
  // Payloads tend to be powers of two, and have headers beside them, or a long one also other records.
  static constexpr Bytes headroom = 128;
  static constexpr Bytes large_headroom = 4096;
  static constexpr Bytes large = longest_copied_payload + large_headroom;
  static constexpr Bytes largest = longest_packed_payload + large_headroom;
  // A stream's blocks fill up to a window, and some are half empty.
  static constexpr Bytes most_spare = Grant::widest_window + Grant::widest_window / 2;

  // A frame may be kept for long, so a short one gets less than twice what it needs.
  Block take(Bytes least) {
    if (least > largest) [[unlikely]] {
      return {std::make_unique_for_overwrite<std::byte[]>(least)};
    }
    const int grade = Grades::of(least);
    return {shelves_.take(grade), Grades::size_of(grade)};
  }

  void give_back(Block block) {
    if (block.size == 0) return;
    const int grade = Grades::of(block.size);
    shelves_.put(grade, std::move(block.bytes));
    if (spare_bytes() > most_spare) [[unlikely]] {
      shelves_.trim(most_spare, grade);
    }
  }

  Bytes spare_bytes() const { return shelves_.spare_bytes(); }

 private:
  struct Grades {
    static constexpr Bytes smallest = 64;
    static constexpr int first_large = 8;
    static constexpr int count =
        first_large + std::bit_width<std::uint64_t>(longest_packed_payload / longest_copied_payload);

    static constexpr Bytes size_of(int grade) {
      if (grade < first_large) return headroom + (smallest << grade);
      return large_headroom + (longest_copied_payload << (grade - first_large));
    }
    static int of(Bytes size) {
      const auto doublings = [](Bytes room, Bytes least) {
        return static_cast<int>(std::bit_width<std::uint64_t>(std::max<Bytes>(room - 1, 0) / least));
      };
      if (size <= size_of(first_large - 1)) return doublings(size - headroom, smallest);
      return first_large + doublings(size - large_headroom, longest_copied_payload);
    }
  };

  Shelves<Grades> shelves_;
};

}  // namespace weft::link
