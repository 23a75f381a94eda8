// Ring carries frames from one writer to one reader. Neither reads the other's position for each frame.
//
// A message's time is that of the cache misses that follow one another on its way, so both ends fetch lines before
// they need them. The distances, here and in the two ends, are the best of a search over ping-pongs, halo exchanges and
// streams.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <utility>

#include "ipc/prefetch.hpp"
#include "ipc/round_up.hpp"
#include "ipc/slot.hpp"
#include "ipc/trays.hpp"

namespace weft::ipc {

// Both counts wrap.
struct alignas(8) RingPosition {
  std::uint32_t frames;
  std::uint32_t bytes;
};

// Zeroed memory is an empty ring, and so is one whose reader has closed it.
struct Ring {
  static constexpr std::uint32_t slot_count = 1024;
  // Its capacity for payloads is a power of two in this range, and only that much of `payloads` need exist.
  static constexpr std::uint32_t least_capacity = 256 << 10;
  static constexpr std::uint32_t most_capacity = 1 << 20;
  // Both ends begin with this much and double it, since a fresh page costs as much as dozens of messages.
  static constexpr std::uint32_t first_capacity = 64 << 10;
  static constexpr std::uint32_t largest_payload(std::uint32_t capacity) { return std::max(32U << 10, capacity / 16); }
  // Longer ones are copied in a stream, which the processor's own prefetching serves.
  static constexpr std::uint32_t short_payload = 512;
  // From here on, copying counts for more than the miss on the slot.
  static constexpr std::uint32_t long_payload = 8 << 10;

  // Where a payload of `length` starts, after `bytes`: it never wraps in the middle.
  static std::uint32_t place(std::uint32_t bytes, std::uint32_t length, std::uint32_t capacity) {
    const std::uint32_t room = capacity - (bytes & (capacity - 1));
    return length > room ? bytes + room : bytes;
  }
  // Where payloads go on once `capacity` has doubled: in the new half, as the other may still be in use.
  static std::uint32_t grown(std::uint32_t bytes, std::uint32_t capacity) {
    return round_up(bytes, 2 * capacity) + capacity;
  }
  static std::uint32_t padded(std::uint32_t length) { return (length + cache_line - 1) & ~(cache_line - 1); }

  Slot& slot(std::uint32_t frame) { return slots[frame % slot_count]; }
  std::byte* payload(std::uint32_t bytes, std::uint32_t capacity) { return payloads + (bytes & (capacity - 1)); }

  alignas(line_pair) std::atomic<RingPosition> consumed;
  alignas(line_pair) Slot slots[slot_count];
  alignas(4096) std::byte payloads[most_capacity];
};

// A slot that two processes take turns to write, ahead of their rings. A reply with no payload then travels in the very
// line that brought the question, which its writer already holds. Whoever read it last may write it.
class Relay {
 public:
  Relay() = default;
  Relay(Slot& slot, bool goes_first) : slot_(&slot), state_(goes_first ? State::writing : State::reading) {}

  // The same for long payloads. Their room in the ring is counted all the same, and stays untouched.
  Trays trays;

 private:
  friend class RingWriter;
  friend class RingReader;
  enum class State : std::uint8_t { absent, reading, writing };

  // Where both sides send at once, the rings alone are quicker. The relay then rests for this many frames.
  static constexpr std::uint8_t rest_after_crossing = 64;

  [[gnu::always_inline]] bool take_turn() {
    if (state_ != State::writing) return false;
    if (rest_ != 0) --rest_;
    if (rest_ != 0) return false;
    state_ = State::reading;
    turn_ = !turn_;
    return true;
  }

  // The heading of the frame that it holds for this side, if it does.
  [[gnu::always_inline]] bool has_news(Heading& heading) const {
    if (state_ != State::reading) return false;
    heading = slot_->heading.load(std::memory_order_acquire);
    return heading.turn() != turn_;
  }

  Slot* slot_ = nullptr;
  State state_ = State::absent;
  bool turn_ = false;  // flips with each relayed frame. Those in the rings bear it too
  std::uint8_t rest_ = 0;
};

}  // namespace weft::ipc
