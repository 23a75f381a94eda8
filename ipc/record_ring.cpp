#include "ipc/record_ring.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ipc/round_up.hpp"

namespace weft::ipc {
namespace {

struct Seal {
  std::uint64_t size;
  std::uint64_t checksum;
};

std::uint64_t footprint(std::uint64_t size) { return round_up(sizeof(Seal) + size, cache_line); }

// Against accidents only, and as fast as a copy. The position makes a record of an earlier lap fail.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t position) {
  using Words [[gnu::vector_size(16)]] = std::uint64_t;
  Words sums{position, bytes.size()};
  Words sums_of_sums{};
  const auto add = [&](std::size_t size) {
    Words words{};
    std::memcpy(&words, bytes.data(), size);
    sums_of_sums += sums += words;
    bytes = bytes.subspan(size);
  };
  while (bytes.size() > sizeof(Words)) add(sizeof(Words));
  add(bytes.size());
  std::uint64_t mixed = 1;
  for (const std::uint64_t word : {sums[0], sums[1], sums_of_sums[0], sums_of_sums[1]}) {
    mixed = (mixed ^ word) * 0x9e3779b97f4a7c15;
    mixed ^= mixed >> 32;
  }
  return mixed;
}

}  // namespace

bool RecordWriter::has_room(std::size_t size) {
  if (written_ + footprint(size) - consumed_ <= RecordRing::capacity) return true;
  starved_ = true;
  ring_->wants_room.store(1);
  return false;
}

bool RecordWriter::write(std::initializer_list<std::span<const std::byte>> pieces) {
  std::size_t size = 0;
  for (const auto piece : pieces) size += piece.size();
  if (!has_room(size)) return false;
  std::byte* const start = ring_->bytes + written_ % RecordRing::capacity;
  std::byte* end = start + sizeof(Seal);
  for (const auto piece : pieces) end = std::ranges::copy(piece, end).out;
  const Seal seal{size, checksum({start + sizeof(Seal), size}, written_)};
  std::memcpy(start, &seal, sizeof seal);
  // Sequentially consistent, so that a look at whether the reader sleeps cannot come before it.
  ring_->written.store(written_ += footprint(size));
  return true;
}

bool RecordWriter::refresh() {
  const std::uint64_t consumed = ring_->consumed.load();
  corrupt_ |= consumed < consumed_ || consumed > written_;
  return !corrupt_ && std::exchange(consumed_, consumed) != consumed && std::exchange(starved_, false);
}

std::span<const std::byte> RecordReader::read() {
  const std::uint64_t waiting = ring_->written.load() - consumed_;
  if (waiting == 0 || corrupt_) return {};
  const std::byte* const start = ring_->bytes + consumed_ % RecordRing::capacity;
  Seal seal{};
  std::memcpy(&seal, start, sizeof seal);
  // Keeps the compiler from reading the size again after it has been checked.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  corrupt_ = waiting > RecordRing::capacity || seal.size == 0 || seal.size > RecordRing::largest_record ||
             footprint(seal.size) > waiting;
  if (corrupt_) return {};
  const std::span record(copy_.get(), seal.size);
  std::memcpy(record.data(), start + sizeof seal, record.size());
  corrupt_ = checksum(record, consumed_) != seal.checksum;
  if (corrupt_) return {};
  ring_->consumed.store(consumed_ += footprint(seal.size));
  return record;
}

}  // namespace weft::ipc
