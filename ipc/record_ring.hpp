// RecordRing carries whole records from one process to another that need not trust it: nothing that either writes to
// the ring can make the other touch memory outside it, and a record that was written over is never passed on.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>

#include "ipc/slot.hpp"

namespace weft::ipc {

// Zeroed memory is an empty ring. Positions count bytes, and never wrap.
struct RecordRing {
  static constexpr std::uint32_t capacity = 256 << 10;
  static constexpr std::uint32_t largest_record = 96 << 10;

  alignas(line_pair) std::atomic<std::uint64_t> written;
  alignas(line_pair) std::atomic<std::uint64_t> consumed;
  std::atomic<std::uint32_t> wants_room;
  // A record that starts near the end runs on into the extra room, so none is ever split.
  alignas(line_pair) std::byte bytes[capacity + largest_record + line_pair];
};

class RecordWriter {
 public:
  explicit RecordWriter(RecordRing& ring) : ring_(&ring) {}

  // Joins the pieces in one record. False if it does not fit in the room that refresh() last saw.
  bool write(std::initializer_list<std::span<const std::byte>> pieces);
  bool has_room(std::size_t size);
  // Says whether room has come after a write found none.
  bool refresh();
  bool corrupt() const { return corrupt_; }

 private:
  RecordRing* ring_;
  std::uint64_t written_ = 0;
  std::uint64_t consumed_ = 0;
  bool starved_ = false;
  bool corrupt_ = false;
};

class RecordReader {
 public:
  explicit RecordReader(RecordRing& ring) : ring_(&ring) {}

  bool ready() const { return ring_->written.load() != consumed_; }
  // A private copy of the next record, valid until the next call. Empty if there is none, or the ring is corrupt.
  std::span<const std::byte> read();
  // After reading: says whether the writer has found the ring full since this was last asked.
  bool writer_waits() { return ring_->wants_room.load() != 0 && ring_->wants_room.exchange(0) != 0; }
  bool corrupt() const { return corrupt_; }

 private:
  RecordRing* ring_;
  std::uint64_t consumed_ = 0;
  bool corrupt_ = false;
  std::unique_ptr<std::byte[]> copy_ = std::make_unique_for_overwrite<std::byte[]>(RecordRing::largest_record);
};

}  // namespace weft::ipc
