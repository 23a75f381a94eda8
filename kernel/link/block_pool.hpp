// BlockPool recycles the memory in which one lane's links build frames. The heap would take a hundred instructions for
// a small block, and page faults for a large one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "kernel/link/wire.hpp"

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

  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  ~BlockPool() {
    for (int grade = 0; grade < grades; ++grade) {
      while (shelves_[grade] != nullptr) take_spare(grade);
    }
  }

  // A frame may be kept for long, so a short one gets less than twice what it needs.
  Block take(Bytes least) {
    if (least > largest) [[unlikely]] {
      return {std::make_unique_for_overwrite<std::byte[]>(least)};
    }
    const int grade = grade_of(least);
    const Bytes size = size_of(grade);
    if (shelves_[grade] == nullptr) [[unlikely]] {
      return {std::make_unique_for_overwrite<std::byte[]>(size), size};
    }
    return {take_spare(grade), size};
  }

  void give_back(Block block) {
    if (block.size == 0) return;
    const int grade = grade_of(block.size);
    std::byte*& top = shelves_[grade];
    spare_bytes_ += block.size;
    std::memcpy(block.bytes.get(), static_cast<const void*>(&top), sizeof top);
    top = block.bytes.release();
    if (spare_bytes_ > most_spare) [[unlikely]] {
      trim(grade);
    }
  }

  Bytes spare_bytes() const { return spare_bytes_; }

 private:
  static constexpr Bytes smallest = 64;
  static constexpr int large_grade = 8;
  static constexpr int grades =
      large_grade + std::bit_width<std::uint64_t>(longest_packed_payload / longest_copied_payload);

  std::unique_ptr<std::byte[]> take_spare(int grade) {
    std::byte*& top = shelves_[grade];
    std::unique_ptr<std::byte[]> block(top);
    std::memcpy(static_cast<void*>(&top), block.get(), sizeof top);
    spare_bytes_ -= size_of(grade);
    return block;
  }
  // The grade that is in use loses its blocks last.
  [[gnu::noinline]] void trim(int in_use) {
    for (int step = 1; spare_bytes_ > most_spare; ++step) {
      const int grade = (in_use + step) % grades;
      while (spare_bytes_ > most_spare && shelves_[grade] != nullptr) take_spare(grade);
    }
  }

  static constexpr Bytes size_of(int grade) {
    if (grade < large_grade) return headroom + (smallest << grade);
    return large_headroom + (longest_copied_payload << (grade - large_grade));
  }
  static int grade_of(Bytes size) {
    const auto doublings = [](Bytes room, Bytes least) {
      return static_cast<int>(std::bit_width<std::uint64_t>(std::max<Bytes>(room - 1, 0) / least));
    };
    if (size <= size_of(large_grade - 1)) return doublings(size - headroom, smallest);
    return large_grade + doublings(size - large_headroom, longest_copied_payload);
  }

  // The first spare block of each grade. Each begins with the address of the next.
  std::array<std::byte*, grades> shelves_{};
  Bytes spare_bytes_ = 0;
};

}  // namespace weft::link
