#include "kernel/reduction/scratch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "kernel/datatype/blocks.hpp"

namespace weft {
namespace {

constexpr Bytes strictest_alignment = 64;  // what the program's most demanding vector types need
constexpr Bytes widest_padding = 64 << 10;
constexpr Bytes widest_whole = 1 << 30;
constexpr Bytes island_size = 1 << 20;
// Half of the addresses that a process has.
constexpr Bytes highest_start = Bytes{1} << 46;

}  // namespace

Scratch::Scratch(const Datatype& type, Count count) {
  const Bytes reach = (count - 1) * type.extent();
  const Bytes lowest = type.true_lower_bound() + std::min<Bytes>(reach, 0);
  // Room for the padding after the last element too: a function may well assign whole structures.
  const Bytes padding = std::min(std::abs(type.extent()), widest_padding);
  const Bytes size = padding + std::abs(reach) + type.true_extent() + padding + strictest_alignment;
  if (size <= widest_whole) {
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
    base_ = (address_of(bytes_.get()) + padding - lowest + strictest_alignment - 1) & -Address{strictest_alignment};
    return;
  }
  find_islands(type, count, padding);
  for (Bytes start = highest_start; start > 0; start = (start / 4 * 3) & -island_size) {
    base_ = static_cast<Address>(start - *islands_.begin());
    if (map_islands()) return;
  }
  throw std::bad_alloc();
}

void Scratch::find_islands(const Datatype& type, Count count, Bytes padding) {
  std::array<weft_block, 64> blocks;
  for (Bytes done = 0, size = count * type.size(); done < size;) {
    for (const weft_block& block : std::span(blocks).first(list_blocks(type, done, size - done, blocks))) {
      for (Count run = 0; run < block.count; ++run) {
        const Bytes start = block.offset + run * block.stride;
        const Bytes end = start + block.length + padding;
        for (Bytes at = (start - padding) & -island_size; at < end; at += island_size) islands_.insert(at);
      }
      done += block.count * block.length;
    }
  }
}

bool Scratch::map_islands() const {
  for (auto island = islands_.begin(); island != islands_.end(); ++island) {
    void* const wanted = pointer_to(base_ + *island);
    void* const given = mmap(wanted, island_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (given == wanted) continue;
    if (given != MAP_FAILED) munmap(given, island_size);
    unmap_before(island);
    return false;
  }
  return true;
}

void Scratch::unmap_before(std::set<Bytes>::const_iterator end) const {
  for (auto island = islands_.begin(); island != end; ++island) munmap(pointer_to(base_ + *island), island_size);
}

}  // namespace weft
