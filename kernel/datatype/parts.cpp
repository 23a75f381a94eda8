#include "kernel/datatype/parts.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace weft {
namespace {

// A run that is repeated or scattered has a layout only for the sake of its copy kernel.
Piece as_piece(const Layout& element) {
  const auto* sequence = as<Sequence>(&element);
  return sequence != nullptr && sequence->piece_count() == 1 ? sequence->piece(0) : Piece{0, element.size(), &element};
}

}  // namespace

Parts::Parts(const Layout& layout) {
  if (const auto* repetition = as<Repetition>(&layout)) {
    *this = Parts(as_piece(repetition->element()), repetition->count(), repetition->stride());
  } else if (const auto* scattering = as<Scattering>(&layout)) {
    *this = Parts(as_piece(scattering->element()), std::ssize(scattering->offsets()), 0);
    offsets_ = scattering->offsets().data();
  } else {
    sequence_ = as<Sequence>(&layout);
    count_ = static_cast<Count>(sequence_->piece_count());
  }
}

Count Parts::index_at(Bytes packed) const {
  if (packed == 0) return 0;
  if (sequence_ == nullptr) return packed / cell_.size;
  const auto starts_by = [&](Count index) { return packed_start(index) <= packed; };
  return *std::ranges::partition_point(std::views::iota(Count{0}, count_), starts_by) - 1;
}

// A layout stays on the stack until all that it uses are listed.
std::vector<const Layout*> layouts_under(const Piece& piece) {
  std::vector<const Layout*> layouts;
  std::unordered_set<const Layout*> listed{nullptr};
  for (std::vector<const Layout*> stack{piece.layout}; !stack.empty();) {
    const Layout* layout = stack.back();
    const std::size_t height = stack.size();
    if (!listed.contains(layout)) {
      const Parts parts(*layout);
      for (Count index = 0; index < (parts.repeated() ? 1 : parts.count()); ++index) {
        const Layout* used = parts[index].layout;
        if (used != nullptr && used != stack.back() && !listed.contains(used)) stack.push_back(used);
      }
      if (stack.size() > height) continue;
      layouts.push_back(layout);
      listed.insert(layout);
    }
    stack.pop_back();
  }
  return layouts;
}

}  // namespace weft
