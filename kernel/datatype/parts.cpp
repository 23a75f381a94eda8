#include "kernel/datatype/parts.hpp"

#include <algorithm>
#include <ranges>

namespace weft {
namespace {

// A run that is repeated or scattered has a layout only for the sake of its copy kernel.
Piece as_piece(const Layout& element) {
  const auto* sequence = dynamic_cast<const Sequence*>(&element);
  return sequence != nullptr && sequence->piece_count() == 1 ? sequence->piece(0) : Piece{0, element.size(), &element};
}

}  // namespace

Parts::Parts(const Layout& layout) {
  if (const auto* repetition = dynamic_cast<const Repetition*>(&layout)) {
    *this = Parts(as_piece(repetition->element()), repetition->count(), repetition->stride());
  } else if (const auto* scattering = dynamic_cast<const Scattering*>(&layout)) {
    *this = Parts(as_piece(scattering->element()), std::ssize(scattering->offsets()), 0);
    offsets_ = scattering->offsets().data();
  } else {
    sequence_ = &dynamic_cast<const Sequence&>(layout);
    count_ = static_cast<Count>(sequence_->piece_count());
  }
}

Count Parts::index_at(Bytes packed) const {
  if (packed == 0) return 0;
  if (sequence_ == nullptr) return packed / cell_.size;
  const auto starts_by = [&](Count index) { return packed_start(index) <= packed; };
  return *std::ranges::partition_point(std::views::iota(Count{0}, count_), starts_by) - 1;
}

}  // namespace weft
