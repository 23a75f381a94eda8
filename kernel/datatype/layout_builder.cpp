#include "kernel/datatype/layout_builder.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

namespace weft {
namespace {

// Up to this many runs become a Record, and a sequence this short is spliced into the one that holds it.
constexpr Count few_pieces = 32;
// A repetition of up to this many runs is written out: looping over so few would cost more than copying them.
constexpr Count few_repeated_runs = 8;
// Runs of mixed lengths are cut into equal cells if that makes no more than this many for each. A mispredicted branch
// on a run's length costs about as much as moving a dozen cells.
constexpr Count most_cells_per_run = 8;
constexpr Bytes longest_shared_run = 64;

bool is_run(const Piece& piece) { return piece.layout == nullptr; }

// Made on first use, for all types and for good.
const Layout& shared_run(Bytes size) {
  static constinit std::array<std::atomic<const Record*>, longest_shared_run + 1> runs{};
  const Record* known = runs[size].load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto made = std::make_unique<Record>(std::array{Piece{0, size}});
  return runs[size].compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

// Drops what is empty, and joins runs that touch.
void merge_runs(std::vector<Piece>& pieces) {
  std::size_t kept = 0;
  for (const Piece& piece : pieces) {
    if (piece.size == 0) continue;
    Piece* last = kept > 0 ? &pieces[kept - 1] : nullptr;
    if (last != nullptr && is_run(*last) && is_run(piece) && last->offset + last->size == piece.offset) {
      last->size += piece.size;
    } else {
      pieces[kept++] = piece;
    }
  }
  pieces.resize(kept);
}

// Replaces short sequences by their pieces, as far as the whole stays short.
std::vector<Piece> splice(std::vector<Piece> pieces) {
  if (std::ranges::all_of(pieces, is_run)) return pieces;
  std::vector<Piece> spliced;
  spliced.reserve(few_pieces);
  Count room = few_pieces - std::ssize(pieces);
  for (const Piece& piece : pieces) {
    const auto* sequence = as<Sequence>(piece.layout);
    if (sequence == nullptr || std::cmp_greater(sequence->piece_count() - 1, room)) {
      spliced.push_back(piece);
      continue;
    }
    room -= static_cast<Count>(sequence->piece_count()) - 1;
    for (std::size_t index = 0; index < sequence->piece_count(); ++index) {
      spliced.push_back(sequence->piece(index));
      spliced.back().offset += piece.offset;
    }
  }
  merge_runs(spliced);
  return spliced;
}

// The largest cell of which every piece is a whole number in a row, or an empty one if there is none worth using.
Piece common_cell(std::span<const Piece> pieces) {
  Piece cell{0, 0, pieces[0].layout};
  Bytes total = 0;
  for (const Piece& piece : pieces) {
    if (piece.layout != cell.layout) return {};
    // A division is slow, and the cell is nearly always a power of two.
    const bool divides = ((cell.size | piece.size) & (cell.size - 1)) == 0;
    if (!divides && piece.size != cell.size) cell.size = std::gcd(cell.size, piece.size);
    total += piece.size;
  }
  return total / cell.size <= most_cells_per_run * std::ssize(pieces) ? cell : Piece{};
}

bool evenly_spaced(std::span<const Piece> pieces) {
  return std::ranges::adjacent_find(pieces, [&](const Piece& left, const Piece& right) {
           return right.size != left.size || right.offset - left.offset != pieces[1].offset;
         }) == pieces.end();
}

}  // namespace

template <class Kind, class... Arguments>
const Layout& LayoutBuilder::make_layout(Arguments&&... arguments) {
  return *layouts_.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...));
}

const Layout& LayoutBuilder::layout_of(const Piece& piece) {
  if (!is_run(piece)) return *piece.layout;
  return piece.size <= longest_shared_run ? shared_run(piece.size)
                                          : make_layout<Record>(std::array{Piece{0, piece.size}});
}

Piece LayoutBuilder::repeat(const Piece& piece, Count count, Bytes stride) {
  if (count == 0 || piece.size == 0) return {};
  if (count == 1) return piece;
  if (is_run(piece) && stride == piece.size) return {piece.offset, piece.size * count};
  const Layout*& layout = repetitions_[{piece.layout, piece.size, count, stride}];
  if (layout == nullptr) layout = &make_repetition(piece, count, stride);
  return {piece.offset, layout->size(), layout};
}

const Layout& LayoutBuilder::make_repetition(const Piece& piece, Count count, Bytes stride) {
  const auto* inner = as<Repetition>(piece.layout);
  if (inner != nullptr && inner->continues_at(stride)) {
    return make_layout<Repetition>(inner->element(), inner->count() * count, inner->stride());
  }
  const auto* record = as<Record>(piece.layout);
  const Count runs = record != nullptr ? static_cast<Count>(record->piece_count()) : 1;
  if ((is_run(piece) || record != nullptr) && count <= few_repeated_runs / runs) {
    std::vector<Piece> copies;
    copies.reserve(count);
    for (Count index = 0; index < count; ++index) copies.push_back({index * stride, piece.size, piece.layout});
    return make_layout<Record>(splice(std::move(copies)));
  }
  return make_layout<Repetition>(layout_of(piece), count, stride);
}

Piece LayoutBuilder::join(std::vector<Piece> pieces) {
  merge_runs(pieces);
  // Splicing would hide that many pieces are alike.
  const Count count = std::ssize(pieces);
  if (count <= few_repeated_runs || (count < few_pieces && common_cell(pieces).size == 0)) {
    pieces = splice(std::move(pieces));
  }
  if (pieces.empty()) return {};
  if (pieces.size() == 1) return pieces[0];
  const Bytes origin = pieces[0].offset;
  for (Piece& piece : pieces) piece.offset -= origin;
  const Layout* layout = std::ssize(pieces) > few_repeated_runs ? make_uniform(pieces) : nullptr;
  if (layout == nullptr) layout = &make_sequence(pieces);
  return {origin, layout->size(), layout};
}

// Null unless the pieces are copies of one cell.
const Layout* LayoutBuilder::make_uniform(std::span<const Piece> pieces) {
  const Piece cell = common_cell(pieces);
  if (cell.size == 0) return nullptr;
  if (evenly_spaced(pieces)) return &make_repetition(pieces[0], std::ssize(pieces), pieces[1].offset);
  std::vector<std::int32_t> offsets(total_size(pieces) / cell.size);
  auto next = offsets.begin();
  for (const Piece& piece : pieces) {
    const Bytes last = piece.offset + piece.size - cell.size;
    if (!std::in_range<std::int32_t>(piece.offset) || !std::in_range<std::int32_t>(last)) return nullptr;
    for (Bytes offset = piece.offset; offset <= last; offset += cell.size) *next++ = static_cast<std::int32_t>(offset);
  }
  const Layout* record = is_run(cell) && std::ssize(pieces) <= few_pieces ? &make_layout<Record>(pieces) : nullptr;
  return &make_layout<Scattering>(layout_of(cell), std::move(offsets), record);
}

const Layout& LayoutBuilder::make_sequence(std::span<const Piece> pieces) {
  if (std::ssize(pieces) <= few_pieces && std::ranges::all_of(pieces, is_run)) return make_layout<Record>(pieces);
  return make_layout<Sequence>(pieces);
}

}  // namespace weft
