// PayloadStore gives a lane the memory for the bytes of messages that wait for their receives.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "kernel/object/units.hpp"

namespace weft {

// It keeps one long block for good. A program that probes for a message and then allocates its buffer would otherwise
// free that beside ours each time, and malloc would give both back to the system and fault them in again.
class PayloadStore {
 public:
  std::byte* take(Bytes size) {
    if (size < shortest_kept || block_taken_) return new std::byte[size];
    if (size > capacity_) {
      const Bytes capacity = std::max(size, least_capacity);
      block_ = std::make_unique_for_overwrite<std::byte[]>(capacity);
      capacity_ = capacity;
    }
    block_taken_ = true;
    return block_.get();
  }

  void give_back(const std::byte* payload) {
    if (payload == block_.get()) {
      block_taken_ = false;
    } else {
      delete[] payload;
    }
  }

 private:
  // Shorter ones count for little towards the 128 KiB at which glibc trims its heap.
  static constexpr Bytes shortest_kept = 8 << 10;
  // So that it seldom has to grow. Its pages cost nothing until they are used.
  static constexpr Bytes least_capacity = 256 << 10;

  std::unique_ptr<std::byte[]> block_;
  Bytes capacity_ = 0;
  bool block_taken_ = false;
};

}  // namespace weft
