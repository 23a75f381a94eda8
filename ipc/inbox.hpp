// Inbox carries frames from any number of writers to one reader, so that a quiet peer costs no memory and no polling.
#pragma once

#include <atomic>
#include <cstdint>

#include "ipc/slot.hpp"

namespace weft::ipc {

// Zeroed memory is an empty inbox. There is no lock: one compare-and-swap claims a slot and names its writer.
class Inbox {
 public:
  static constexpr std::uint32_t slot_count = 64;
  static constexpr std::uint32_t largest_payload = 8 << 10;

  // Empty if the inbox is full.
  Cell claim(std::uint32_t length, std::uint32_t writer);

  Cell peek() {
    const std::uint64_t ticket = consumed_.load(std::memory_order_relaxed);
    const Heading heading = slots_[ticket % slot_count].heading.load(std::memory_order_acquire);
    return heading.stamp() == static_cast<std::uint32_t>(ticket + 1) ? cell(ticket, heading) : Cell{};
  }
  // Of the frame that peek() shows.
  std::uint32_t writer() const {
    return claims_[consumed_.load(std::memory_order_relaxed) % slot_count].load(std::memory_order_relaxed).writer;
  }
  void consume() { consumed_.store(consumed_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }
  // For the reader. Makes each slot that a dead writer has claimed, filled or not, an empty frame with this label.
  void disown(std::uint32_t writer, std::uint8_t label);

 private:
  // Short payloads lie close together, so that they touch few pages.
  static constexpr std::uint32_t short_payload = 256;

  struct alignas(8) Claim {
    std::uint32_t laps;  // how often the slot has been claimed
    std::uint32_t writer;
  };

  Cell cell(std::uint64_t ticket, Heading heading) {
    const std::uint32_t index = ticket % slot_count;
    return {&slots_[index], heading.payload() <= short_payload ? short_payloads_[index] : payloads_[index], heading};
  }

  alignas(line_pair) std::atomic<std::uint64_t> consumed_;
  alignas(line_pair) std::atomic<std::uint64_t> tail_;  // a hint: the next ticket, or the one just claimed
  alignas(line_pair) std::atomic<Claim> claims_[slot_count];
  Slot slots_[slot_count];
  std::byte short_payloads_[slot_count][short_payload];
  alignas(4096) std::byte payloads_[slot_count][largest_payload];
};

}  // namespace weft::ipc
