#include "kernel/memory/free_space.hpp"

#include <iterator>

namespace weft {
namespace {

Bytes padding(std::uintptr_t start, Bytes alignment) { return static_cast<Bytes>(-start % alignment); }

}  // namespace

void FreeSpace::add(std::uintptr_t start, Bytes length) {
  if (const auto after = by_start_.find(start + length); after != by_start_.end()) {
    length += after->second;
    erase(after->first, after->second);
  }
  if (const auto after = by_start_.lower_bound(start); after != by_start_.begin()) {
    if (const auto [before, its_length] = *std::prev(after); before + its_length == start) {
      erase(before, its_length);
      start = before;
      length += its_length;
    }
  }
  insert(start, length);
}

std::optional<std::uintptr_t> FreeSpace::take(Bytes length, Bytes alignment) {
  auto found = by_length_.lower_bound({length, 0});
  if (found != by_length_.end() && padding(found->second, alignment) + length > found->first) {
    found = by_length_.lower_bound({length + alignment - 1, 0});
  }
  if (found == by_length_.end()) return std::nullopt;
  const auto [room, start] = *found;
  const Bytes skipped = padding(start, alignment);
  erase(start, room);
  insert(start, skipped);
  insert(start + skipped + length, room - skipped - length);
  return start + skipped;
}

void FreeSpace::insert(std::uintptr_t start, Bytes length) {
  if (length == 0) return;
  by_start_.emplace(start, length);
  by_length_.emplace(length, start);
}

void FreeSpace::erase(std::uintptr_t start, Bytes length) {
  by_start_.erase(start);
  by_length_.erase({length, start});
}

}  // namespace weft
