// RingReader is the end of a Ring that finds frames and gives their room back.
#pragma once

#include "ipc/ring.hpp"

namespace weft::ipc {

class RingReader {
 public:
  RingReader() = default;
  explicit RingReader(Ring& ring) : ring_(&ring) {
    const RingPosition start = ring.consumed.load(std::memory_order_relaxed);
    frames_ = start.frames;
    bytes_ = start.bytes;
  }

  explicit operator bool() const { return ring_ != nullptr; }
  std::uint32_t capacity() const { return capacity_; }

  // The next frame, if it has arrived. It stays in place until it is consumed.
  [[gnu::always_inline]] Cell peek(const Relay& relay) const {
    Slot* slot = &ring_->slot(frames_);
    Heading heading = slot->heading.load(std::memory_order_acquire);
    // Read after the slot, so that a frame relayed before the slot was written is seen.
    if (Heading relayed; relay.has_news(relayed) && relayed.stamp() == frames_ + 1) {
      slot = relay.slot_;
      heading = relayed;
    }
    if (heading.stamp() != frames_ + 1) {
      prefetch_payload(bytes_, expected_);
      if (expects_two_) prefetch_to_read(&ring_->slot(frames_ + 1));
      return {};
    }
    prefetch_to_read(&ring_->slot(frames_ + 1));
    std::byte* const payload = payload_of(heading, Ring::place(bytes_, heading.payload(), capacity_), relay);
    for (std::uint32_t at = 0; at < std::min(heading.payload(), fetched_payload); at += cache_line) {
      prefetch_to_read(payload + at);
    }
    return {slot, payload, heading};
  }

  // Whether peek() may find one. It fetches nothing ahead.
  [[gnu::always_inline]] bool has_frame(const Relay& relay) const {
    Heading relayed;
    return ring_->slot(frames_).heading.load(std::memory_order_relaxed).stamp() == frames_ + 1 ||
           relay.has_news(relayed);
  }

  // Learns from the first of some frames how the two sides take turns, so as to fetch the lines of the next.
  // `written` counts the frames that have gone through the ring the other way.
  [[gnu::always_inline]] void expect_more_like(const Cell& cell, const Relay& relay, std::uint32_t written) {
    const std::uint32_t turn_length = frames_ - turn_began_;
    const bool relayed = cell.slot == relay.slot_;
    if (relayed && relay.rest_ == 0 && turn_length == 0) prefetch_to_write(cell.slot);
    if (std::exchange(written_, written) != written || relayed) {
      turn_began_ = frames_;
      turn_ends_ = frames_ + turn_length;
      const std::uint32_t length = Ring::padded(cell.heading.payload());
      expected_ = turn_length <= polled_turn && length <= polled_payload ? length * turn_length : 0;
      expects_two_ = turn_length == polled_turn;
      if (turn_length > 1 && turn_length <= fetched_turn) fetch_turn(turn_length, length);
    } else if (turn_length > polled_turn) {
      expected_ = 0;
      expects_two_ = false;
    }
  }
  // Whether the peer's turn has been as long as its last, or a batch has been read. A look at the next slot would then
  // be a miss for nothing.
  bool is_at_pause() const { return frames_ == turn_ends_ || frames_ == batch_ends_; }
  // How many more frames the peer will send in this turn, or in its next if that is due, going by the one before.
  std::uint32_t frames_to_come(std::uint32_t written) const {
    const std::uint32_t count =
        written != written_ || frames_ == turn_ends_ ? frames_ - turn_began_ : turn_ends_ - frames_;
    return static_cast<std::int32_t>(count) > 0 ? count : 0;
  }
  // How many frames have been read since the last that went the other way.
  std::uint32_t frames_in_turn(std::uint32_t written) const { return written == written_ ? frames_ - turn_began_ : 0; }
  // Says whether the next `count` frames have all come. They are then a batch.
  bool find_batch(std::uint32_t count) {
    const std::uint32_t end = frames_ + count;
    if (ring_->slot(end - 1).heading.load(std::memory_order_relaxed).stamp() != end) return false;
    batch_ends_ = end;
    return true;
  }

  // Says whether the writer was told of new room, which happens only every so often.
  [[gnu::always_inline]] bool consume(const Cell& cell, Relay& relay) {
    bool due = false;
    if (const std::uint32_t length = cell.heading.payload(); length != 0) {
      const std::uint32_t before = std::exchange(bytes_, Ring::place(bytes_, length, capacity_) + Ring::padded(length));
      due = (before ^ bytes_) >= report_bytes;
      if (length >= Trays::shortest_payload) relay.trays.keep(cell.heading.tray());
    }
    if (cell.slot == relay.slot_) {
      relay.state_ = Relay::State::writing;
      relay.turn_ = !relay.turn_;
    } else {
      if (cell.heading.turn() != relay.turn_) relay.rest_ = Relay::rest_after_crossing;
      due |= ++frames_ % report_frames == 0;
    }
    if (due) report(frames_);
    return due;
  }

  // Consumes frames for as long as `take` takes them, up to a ringful or the end of the turn. It takes none that has a
  // payload. Gives their number.
  template <class Take>
  [[gnu::always_inline]] std::uint32_t read_burst(const Relay& relay, Take take) {
    Ring& ring = *ring_;
    const std::uint32_t start = frames_;
    std::uint32_t frame = start;
    const std::uint32_t end = start + std::min(turn_ends_ - start - 1, Ring::slot_count - 1) + 1;
    while (frame != end) {
      const Heading heading = ring.slot(frame).heading.load(std::memory_order_acquire);
      if (Heading relayed; heading.stamp() != frame + 1 || relay.has_news(relayed)) break;
      if (!take(Cell{&ring.slot(frame), nullptr, heading})) break;
      frames_ = ++frame;
      if (frame % report_frames == 0) report(frame);
    }
    return frame - start;
  }

  // The next payload that has arrived and that this has not yet named, if there is one. Only a hint.
  std::span<const std::byte> look_ahead(const Relay& relay) {
    if (static_cast<std::int32_t>(ahead_.frames - frames_) <= 0) ahead_ = {frames_, bytes_};
    const Heading heading = ring_->slot(ahead_.frames).heading.load(std::memory_order_relaxed);
    if (heading.stamp() != ahead_.frames + 1) return {};
    const std::uint32_t start = Ring::place(ahead_.bytes, heading.payload(), capacity_);
    ahead_ = {heading.stamp(), start + Ring::padded(heading.payload())};
    return {payload_of(heading, start, relay), heading.payload()};
  }

  void grow() {
    bytes_ = Ring::grown(bytes_, capacity_);
    capacity_ *= 2;
    ahead_ = {frames_, bytes_};
    report(frames_);
  }

  // Leaves the ring ready for another writer.
  void close() {
    report(frames_);
    ring_ = nullptr;
  }

 private:
  // Sixteenths of the smallest ring: a writer that waits for room takes the line from the reader at each report.
  static constexpr std::uint32_t report_frames = Ring::slot_count / 16;
  static constexpr std::uint32_t report_bytes = Ring::least_capacity / 16;
  // The lines of a turn of this many frames are polled. Those of a longer one, such as a grid's six faces, are fetched
  // together once its first frame has come.
  static constexpr std::uint32_t polled_turn = 2;
  static constexpr std::uint32_t fetched_turn = 8;
  static constexpr std::uint32_t fetched_payload = 1 << 10;
  static constexpr std::uint32_t polled_payload = 256;

  [[gnu::always_inline]] void prefetch_payload(std::uint32_t start, std::uint32_t length) const {
    for (std::uint32_t at = 0; at < length; at += cache_line) prefetch_to_read(ring_->payload(start + at, capacity_));
  }
  [[gnu::always_inline]] std::byte* payload_of(Heading heading, std::uint32_t start, const Relay& relay) const {
    return heading.tray() == 0 ? ring_->payload(start, capacity_) : relay.trays.at(heading.tray());
  }
  [[gnu::always_inline]] void fetch_turn(std::uint32_t frames, std::uint32_t length) const {
    for (std::uint32_t frame = 2; frame < frames; ++frame) prefetch_to_read(&ring_->slot(frames_ + frame));
    if (length <= Ring::short_payload) prefetch_payload(bytes_, frames * length);
  }
  void report(std::uint32_t frames) { ring_->consumed.store({frames, bytes_}, std::memory_order_release); }

  Ring* ring_ = nullptr;
  std::uint32_t capacity_ = Ring::first_capacity;
  std::uint32_t written_ = 0;  // when the peer's present turn began
  std::uint32_t frames_ = 0;
  std::uint32_t turn_began_ = 0;  // between the two, so that no compiler reads them as one word: see Heading
  std::uint32_t bytes_ = 0;
  std::uint32_t turn_ends_ = 0;
  std::uint32_t batch_ends_ = 0;
  std::uint32_t expected_ = 0;  // bytes of payload that are polled along with the slot, so that all come in one miss
  bool expects_two_ = false;
  RingPosition ahead_{};
};

}  // namespace weft::ipc
