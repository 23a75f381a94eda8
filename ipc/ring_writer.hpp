// RingWriter is the end of a Ring that claims and fills frames.
#pragma once

#include "ipc/ring.hpp"

namespace weft::ipc {

class RingWriter {
 public:
  RingWriter() = default;
  explicit RingWriter(Ring& ring, std::uint32_t full_capacity = Ring::least_capacity)
      : ring_(&ring), full_capacity_(full_capacity), next_(ring.consumed.load(std::memory_order_acquire)) {}

  explicit operator bool() const { return ring_ != nullptr; }

  // Empty if the ring is full, or due to grow. A cell must be published before the next is claimed.
  [[gnu::always_inline]] Cell claim(std::uint32_t length, Relay& relay, bool wants_tray = true) {
    Cell cell = claim_room(length, relay);
    if (length < Trays::shortest_payload || !cell || !wants_tray) return cell;
    if (const unsigned tray = relay.trays.take(); tray != 0) {
      cell.payload = relay.trays.at(tray);
      cell.heading.set_tray(tray);
    }
    return cell;
  }

  std::uint32_t frames() const { return next_.frames; }

  bool can_grow() const { return capacity_ != full_capacity_; }
  // Right after the frame at which the reader does the same.
  void grow() {
    grown_at_ = next_.bytes = Ring::grown(next_.bytes, capacity_);
    consumed_.bytes = next_.bytes - capacity_;
    capacity_ *= 2;
  }

 private:
  // A whole ring is up to a tenth quicker, which by then is worth more pages.
  static constexpr std::uint32_t laps_until_growth = 256;

  [[gnu::always_inline]] Cell claim_room(std::uint32_t length, Relay& relay) {
    const std::uint32_t frame = next_.frames;
    const std::uint32_t start = length == 0 ? next_.bytes : Ring::place(next_.bytes, length, capacity_);
    const std::uint32_t end = start + Ring::padded(length);
    if (!fits(frame, end)) [[unlikely]] {
      if (length != 0 && can_grow() && end - grown_at_ > laps_until_growth * capacity_) return {};
      const RingPosition consumed = ring_->consumed.load(std::memory_order_acquire);
      consumed_.frames = consumed.frames;
      // The reader may not have come to where the ring has grown.
      if (static_cast<std::int32_t>(consumed.bytes - consumed_.bytes) > 0) consumed_.bytes = consumed.bytes;
      if (!fits(frame, end)) return {};
    }
    next_.bytes = end;
    if (length == 0 && relay.take_turn()) {
      // A relayed frame bears the stamp of the slot that it goes before.
      return {relay.slot_, ring_->payload(start, capacity_), Heading(frame + 1, length, relay.turn_)};
    }
    next_.frames = frame + 1;
    prefetch_to_write(&ring_->slot(frame + 2));
    if (length == 0) prefetch_to_write(&ring_->slot(frame + 9));
    if (length != 0 && length <= Ring::short_payload) {
      // The reader may be polling all of these, and stores alone would take them back one by one.
      prefetch_to_write(&ring_->slot(frame));
      prefetch_payload(start, length);
      prefetch_to_write(&ring_->slot(frame + 1));
      prefetch_payload(end, length);
      prefetch_payload(end + 2 * Ring::padded(length), length);
    }
    return {&ring_->slot(frame), ring_->payload(start, capacity_), Heading(frame + 1, length, relay.turn_)};
  }
  bool fits(std::uint32_t frame, std::uint32_t end) const {
    return frame - consumed_.frames < Ring::slot_count && end - consumed_.bytes <= capacity_;
  }
  [[gnu::always_inline]] void prefetch_payload(std::uint32_t start, std::uint32_t length) const {
    for (std::uint32_t at = 0; at < length; at += cache_line) prefetch_to_write(ring_->payload(start + at, capacity_));
  }

  Ring* ring_ = nullptr;
  std::uint32_t capacity_ = Ring::first_capacity;
  std::uint32_t full_capacity_ = 0;
  RingPosition next_{};
  RingPosition consumed_ = next_;  // as last read
  std::uint32_t grown_at_ = next_.bytes;
};

}  // namespace weft::ipc
