#include "plugins/onesided/regions.hpp"

#include <array>
#include <iterator>
#include <limits>
#include <span>

namespace weft::onesided {

int Regions::attach(void* base, Bytes size) {
  const Bytes start = number_of(base);
  if (size == 0) {
    empty_.insert(start);
    return MPI_SUCCESS;
  }
  if (start < 0 || size > std::numeric_limits<Bytes>::max() - start) {
    return fail(MPI_ERR_RMA_ATTACH, "%ld bytes at %p reach beyond any address", size, base);
  }
  if (const auto after = attached_.lower_bound(start + size); after != attached_.begin()) {
    if (const auto& [other, region] = *std::prev(after); other + region.size > start) {
      return fail(MPI_ERR_RMA_ATTACH, "the %ld bytes at %p overlap the %ld that are attached at %p", size, base,
                  region.size, static_cast<void*>(address_at(other)));
    }
  }
  int& entry = attached_.emplace(start, Attached{size, unlisted}).first->second.entry;
  // Neighbours ask for what is not listed.
  if (services.datatypes->memory_kind(base) != WEFT_HOST_MEMORY) {
    has_had_devices_ = true;
    return MPI_SUCCESS;
  }
  entry = take_entry();
  if (entry != unlisted)
    board_.regions(board_.own_seat()).write(entry, {start, size, services.heap->locate(base, size)});
  return MPI_SUCCESS;
}

int Regions::take_entry() {
  if (free_entries_.empty()) return board_.own().regions < Board::listed_regions ? board_.own().regions++ : unlisted;
  const int entry = free_entries_.back();
  free_entries_.pop_back();
  return entry;
}

int Regions::detach(const void* base) {
  // Of two at one address, the empty one goes first: leaving the other attached for longer harms nobody.
  if (const auto empty = empty_.find(number_of(base)); empty != empty_.end()) {
    empty_.erase(empty);
    return MPI_SUCCESS;
  }
  const auto region = attached_.extract(number_of(base));
  if (!region) return fail(MPI_ERR_RMA_ATTACH, "no memory is attached to the window at %p", base);
  if (const int entry = region.mapped().entry; entry != unlisted) {
    board_.regions(board_.own_seat()).write(entry, {});
    free_entries_.push_back(entry);
  }
  return MPI_SUCCESS;
}

bool Regions::cover(Span span) const {
  auto region = attached_.upper_bound(span.first);
  if (region == attached_.begin()) return false;
  --region;
  // Regions may touch.
  for (Bytes reached = region->first; region != attached_.end() && region->first == reached; ++region) {
    reached += region->second.size;
    if (reached - span.first >= span.length) return true;
  }
  return false;
}

bool Regions::cover(const weft_buffer& elements, Bytes at, Bytes length) const {
  if (cover(span_of(elements))) return true;
  if (elements.layout == nullptr) return false;
  std::array<weft_block, 64> blocks;
  for (const Bytes end = at + length; at < end;) {
    const auto count = services.datatypes->list_blocks(elements.layout, at, end - at, blocks.data(), blocks.size());
    for (const weft_block& block : std::span(blocks).first(count)) {
      for (Bytes run = 0; run < block.count; ++run) {
        if (!cover({number_of(elements.address) + block.offset + run * block.stride, block.length})) return false;
      }
      at += block.count * block.length;
    }
  }
  return true;
}

bool RegionFinder::find(const Board& board, int seat, Span span) {
  const Shelf<Region> shelf = board.regions(seat);
  if (version_ != 0 && region_.holds(span) && shelf.version(entry_) == version_) return true;
  for (entry_ = board.seat(seat).regions; entry_-- > 0;) {
    version_ = shelf.read(entry_, region_);
    if (version_ == 0 || !region_.holds(span)) continue;
    mapping_ = seat == board.own_seat() ? address_at(region_.start) : services.heap->reach(&region_.place);
    return true;
  }
  version_ = 0;
  return false;
}

}  // namespace weft::onesided
