// Ring carries frames from one writer to one reader. Neither reads the other's position for each frame.
#pragma once

#include <atomic>
#include <cstdint>

#include "ipc/slot.hpp"

namespace weft::ipc {

// Both counts wrap.
struct alignas(8) RingPosition {
  std::uint32_t frames;
  std::uint32_t bytes;
};

// Zeroed memory is an empty ring, and so is one whose reader has closed it.
struct Ring {
  static constexpr std::uint32_t slot_count = 512;
  static constexpr std::uint32_t capacity = 256 << 10;
  static constexpr std::uint32_t largest_payload = 32 << 10;

  // Where a payload of `length` starts, after `bytes`: it never wraps in the middle.
  static std::uint32_t place(std::uint32_t bytes, std::uint32_t length) {
    return bytes % capacity + length > capacity ? bytes + (capacity - bytes % capacity) : bytes;
  }
  static std::uint32_t padded(std::uint32_t length) { return (length + cache_line - 1) & ~(cache_line - 1); }

  alignas(line_pair) std::atomic<RingPosition> consumed;
  alignas(line_pair) Slot slots[slot_count];
  alignas(4096) std::byte payloads[capacity];
};

// A slot that two processes take turns to write, ahead of their rings. A reply then travels in the very line that
// brought the question, which its writer already holds. Whoever read it last may write it.
class Relay {
 public:
  Relay() = default;
  Relay(Slot& slot, bool goes_first) : slot_(&slot), state_(goes_first ? State::writing : State::reading) {}

 private:
  friend class RingWriter;
  friend class RingReader;
  enum class State : std::uint8_t { absent, reading, writing };

  Slot* slot_ = nullptr;
  State state_ = State::absent;
  std::uint8_t turns_ = 0;
};

class RingWriter {
 public:
  RingWriter() = default;
  explicit RingWriter(Ring& ring)
      : ring_(&ring), next_(ring.consumed.load(std::memory_order_acquire)), consumed_(next_) {}

  explicit operator bool() const { return ring_ != nullptr; }

  // Empty if the ring is full. A cell must be published before the next is claimed.
  [[gnu::always_inline]] Cell claim(std::uint32_t length, Relay& relay) {
    const std::uint32_t start = Ring::place(next_.bytes, length);
    const std::uint32_t end = start + Ring::padded(length);
    if (!fits(end)) [[unlikely]] {
      consumed_ = ring_->consumed.load(std::memory_order_acquire);
      if (!fits(end)) return {};
    }
    next_.bytes = end;
    std::byte* payload = ring_->payloads + start % Ring::capacity;
    const Heading heading{next_.frames + 1, static_cast<std::uint16_t>(length), 0, 0};
    if (relay.state_ != Relay::State::writing)
      return {&ring_->slots[next_.frames++ % Ring::slot_count], payload, heading};
    // A relayed frame bears the stamp of the slot that it goes before.
    relay.state_ = Relay::State::reading;
    return {relay.slot_, payload, {heading.stamp, heading.payload, 0, ++relay.turns_}};
  }

 private:
  bool fits(std::uint32_t end) const {
    return next_.frames - consumed_.frames < Ring::slot_count && end - consumed_.bytes <= Ring::capacity;
  }

  Ring* ring_ = nullptr;
  RingPosition next_{};
  RingPosition consumed_{};  // as last read
};

class RingReader {
 public:
  RingReader() = default;
  explicit RingReader(Ring& ring) : ring_(&ring), next_(ring.consumed.load(std::memory_order_relaxed)) {}

  explicit operator bool() const { return ring_ != nullptr; }

  // The next frame, if it has arrived. It stays in place until it is consumed.
  [[gnu::always_inline]] Cell peek(const Relay& relay) const {
    Slot* slot = &ring_->slots[next_.frames % Ring::slot_count];
    Heading heading = slot->heading.load(std::memory_order_acquire);
    // Read after the slot, so that a frame relayed before the slot was written is seen.
    if (relay.state_ == Relay::State::reading) {
      const Heading relayed = relay.slot_->heading.load(std::memory_order_acquire);
      if (relayed.turn != relay.turns_ && relayed.stamp == next_.frames + 1) {
        slot = relay.slot_;
        heading = relayed;
      }
    }
    if (heading.stamp != next_.frames + 1) return {};
    return {slot, ring_->payloads + Ring::place(next_.bytes, heading.payload) % Ring::capacity, heading};
  }

  // Says whether the writer was told of new room, which happens only every so often.
  [[gnu::always_inline]] bool consume(const Cell& cell, Relay& relay) {
    const RingPosition before = next_;
    next_.bytes = Ring::place(next_.bytes, cell.heading.payload) + Ring::padded(cell.heading.payload);
    if (cell.slot == relay.slot_) {
      relay.state_ = Relay::State::writing;
      ++relay.turns_;
    } else {
      ++next_.frames;
    }
    if ((before.frames ^ next_.frames) < report_frames && (before.bytes ^ next_.bytes) < report_bytes) return false;
    report();
    return true;
  }

  // Leaves the ring ready for another writer.
  void close() {
    report();
    ring_ = nullptr;
  }

 private:
  // Eighths and sixteenths of the ring: a writer that waits for room takes the line from the reader at each report.
  static constexpr std::uint32_t report_frames = Ring::slot_count / 8;
  static constexpr std::uint32_t report_bytes = Ring::capacity / 16;

  void report() { ring_->consumed.store(next_, std::memory_order_release); }

  Ring* ring_ = nullptr;
  RingPosition next_{};
};

}  // namespace weft::ipc
