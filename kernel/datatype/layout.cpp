#include "kernel/datatype/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "ipc/copy.hpp"
#include "ipc/prefetch.hpp"
#include "ipc/slot.hpp"

namespace weft {
namespace {

// A record of several passes is copied this many elements at a time, which stay in the first cache between passes.
constexpr Count tile_elements = 32;

// A first cache is typically 8 ways of 4 KiB, so lines that lie a multiple of 1 KiB apart share at most 4 of its sets.
constexpr Count cache_ways = 8;
constexpr Bytes clashing_stride = 1024;

// Unpacking this much takes about as long as fetching the next from another core.
constexpr Bytes fetching_step = 2 << 10;
constexpr Bytes fetching_step_of_columns = 32 << 10;

void copy_run(Direction direction, Address memory, Address packed, Bytes length) {
  const bool packing = direction == Direction::pack;
  ipc::copy(pointer_to(packing ? packed : memory), pointer_to(packing ? memory : packed), length);
}

}  // namespace

Bytes total_size(std::span<const Piece> pieces) {
  return std::accumulate(pieces.begin(), pieces.end(), Bytes{0},
                         [](Bytes sum, const Piece& piece) { return sum + piece.size; });
}

void Layout::copy_any(Direction direction, const Places& memory, Bytes offset, Address packed, Bytes length) const {
  if (length == 0) return;
  Count index = offset == 0 ? 0 : offset / size_;
  if (const Bytes skipped = offset - index * size_; skipped > 0) {
    const Bytes head = std::min(length, size_ - skipped);
    copy_part(direction, memory[index++], skipped, packed, head);
    packed += head;
    length -= head;
  }
  const Count whole = length / size_;
  if (whole > 0) copy_whole(direction, memory.from(index), packed, whole);
  if (const Bytes tail = length - whole * size_; tail > 0) {
    copy_part(direction, memory[index + whole], 0, packed + whole * size_, tail);
  }
}

// A loop of narrow moves fills the processor's window with too few lines to keep their misses in flight.
[[gnu::noinline]] void Layout::unpack_fetching(const Places& memory, Bytes offset, Address packed, Bytes length) const {
  const Bytes step = length > fetching_step && has_clashing_rows() ? fetching_step_of_columns : fetching_step;
  Bytes fetched = 0;
  for (Bytes at = 0; at < length; at += step) {
    const Bytes end = std::min(at + step, length);
    for (; fetched < std::min(end + fetching_step, length); fetched += ipc::cache_line) {
      ipc::prefetch_to_read(pointer_to(packed + fetched));
    }
    copy(Direction::unpack, memory, offset + at, packed + at, end - at);
  }
}

void Layout::copy_whole(Direction direction, const Places& memory, Address packed, Count count) const {
  for (Count index = 0; index < count; ++index) copy_part(direction, memory[index], 0, packed + index * size_, size_);
}

void Layout::copy_rows(Direction direction, const Rows& rows, Address packed) const {
  for (Count row = 0; row < rows.count; ++row) {
    copy_whole(direction, {rows.firsts[row], rows.stride}, packed + row * rows.packed_stride, rows.length);
  }
}

bool Repetition::has_clashing_rows() const { return stride_ % clashing_stride == 0 || element_.has_clashing_rows(); }

void Repetition::copy_whole(Direction direction, const Places& memory, Address packed, Count count) const {
  count == 1 ? element_.copy_whole(direction, {memory[0], stride_}, packed, count_)
             : copy_several(direction, memory, packed, count);
}

// Out of line, so that a short message does not pay for the registers that this needs.
[[gnu::noinline]] void Repetition::copy_several(Direction direction, const Places& memory, Address packed,
                                                Count count) const {
  if (memory.offsets == nullptr && continues_at(memory.stride)) {
    element_.copy_whole(direction, {memory.base, stride_}, packed, count * count_);
    return;
  }
  // The rows of such a matrix evict each other, so neighbouring columns are copied together, a band of rows at a time.
  const bool clashing_columns =
      memory.offsets == nullptr && std::abs(memory.stride) < ipc::cache_line && stride_ % clashing_stride == 0;
  const Count band = clashing_columns ? cache_ways : count_;
  for (Count row = 0; row < count_; row += band) {
    const Places firsts{memory.base + row * stride_, memory.stride, memory.offsets};
    element_.copy_rows(direction, {firsts, count, stride_, std::min(band, count_ - row), size()},
                       packed + row * element_.size());
  }
}

void Repetition::copy_part(Direction direction, Address memory, Bytes offset, Address packed, Bytes length) const {
  element_.copy(direction, {memory, stride_}, offset, packed, length);
}

void Scattering::copy_whole(Direction direction, const Places& memory, Address packed, Count count) const {
  if (in_arrays_ != nullptr && count > 2) return in_arrays_->copy_whole(direction, memory, packed, count);
  for (Count index = 0; index < count; ++index) {
    element_.copy_whole(direction, {memory[index], 0, offsets_.data()}, packed + index * size(), std::ssize(offsets_));
  }
}

void Scattering::copy_part(Direction direction, Address memory, Bytes offset, Address packed, Bytes length) const {
  element_.copy(direction, {memory, 0, offsets_.data()}, offset, packed, length);
}

Sequence::Sequence(std::span<const Piece> pieces, Kind kind) : Layout(kind, total_size(pieces)) {
  entries_.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    entries_.push_back({piece.offset, packed_start(entries_.size()) + piece.size, piece.layout});
    if (piece.size > size() / 2) heavy_ = as<Sequence>(piece.layout);
  }
}

Piece Sequence::piece(std::size_t index) const {
  return {entries_[index].offset, entries_[index].packed_end - packed_start(index), entries_[index].layout};
}

void Sequence::copy_part(Direction direction, Address memory, Bytes offset, Address packed, Bytes length) const {
  struct Job {
    const Sequence* sequence;
    Address memory;
    Bytes offset;
    Address packed;
    Bytes length;
  };
  for (Job next{this, memory, offset, packed, length}; next.sequence != nullptr;) {
    const Job job = std::exchange(next, {});
    const std::vector<Entry>& entries = job.sequence->entries_;
    const Bytes end = job.offset + job.length;
    const Address packed_origin = job.packed - job.offset;
    auto entry = std::ranges::upper_bound(entries, job.offset, {}, &Entry::packed_end);
    Bytes skipped = job.offset - job.sequence->packed_start(entry - entries.begin());
    for (Bytes at = job.offset; at < end; ++entry, skipped = 0) {
      const Bytes part = std::min(entry->packed_end, end) - at;
      const Address place = job.memory + entry->offset;
      if (entry->layout == nullptr) [[likely]] {
        copy_run(direction, place + skipped, packed_origin + at, part);
      } else if (entry->layout == job.sequence->heavy_) {
        next = {job.sequence->heavy_, place, skipped, packed_origin + at, part};
      } else if (part == entry->layout->size()) {
        entry->layout->copy_whole(direction, {place}, packed_origin + at, 1);
      } else {
        entry->layout->copy_part(direction, place, skipped, packed_origin + at, part);
      }
      at += part;
    }
  }
}

Record::Record(std::span<const Piece> runs) : Sequence(runs, Kind::record) {
  MoveList moves;
  Bytes packed = 0;
  for (const Piece& run : runs) moves.push_back({run.offset, std::exchange(packed, packed + run.size), run.size});
  passes_ = Pass::compile({moves.data(), moves.size()});
}

void Record::copy_whole(Direction direction, const Places& memory, Address packed, Count count) const {
  passes_.size() == 1 ? passes_[0].run(direction, memory, packed, size(), count)
                      : copy_in_tiles(direction, memory, packed, count);
}

void Record::copy_rows(Direction direction, const Rows& rows, Address packed) const {
  const Pass::RowsKernel kernel = passes_[0].rows_kernel();
  kernel != nullptr ? kernel(direction, rows, packed) : Layout::copy_rows(direction, rows, packed);
}

[[gnu::noinline]] void Record::copy_in_tiles(Direction direction, const Places& memory, Address packed,
                                             Count count) const {
  for (Count first = 0; first < count; first += tile_elements) {
    const Places tile = memory.from(first);
    for (const Pass& pass : passes_) {
      pass.run(direction, tile, packed + first * size(), size(), std::min(tile_elements, count - first));
    }
  }
}

}  // namespace weft
