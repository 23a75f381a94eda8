// A flat type is a datatype's tree of layouts in one array of words, in which any thread of a device finds any byte.
#pragma once

#include <cstdint>

#include "portable.hpp"

namespace weft::flat {

// A layout is `count` cells, each a run of bytes or another layout. That of the first words is the endless array of the
// type's elements. No cell is that one, so an index of 0 stands for none.
struct Layout {
  std::int64_t count;
  std::int64_t cell_size;  // packed. If 0, the cells differ, and `list` leads to an Entry for each
  std::int64_t first;      // the offset of the first cell
  std::int64_t stride;
  std::int64_t list;  // leads to the offset of each cell, unless they are a stride apart
  std::int64_t cell;
};

struct Entry {
  std::int64_t packed_start;
  std::int64_t offset;
  std::int64_t layout;
};

// A GPU has no instruction that divides, and its routine for 32 bits is four times as quick.
WEFT_PORTABLE inline std::int64_t quotient(std::int64_t dividend, std::int64_t divisor) {
  if (((dividend | divisor) >> 32) != 0) return dividend / divisor;
  return static_cast<std::uint32_t>(dividend) / static_cast<std::uint32_t>(divisor);
}

WEFT_PORTABLE inline const Entry& entry_at(const Entry* entries, std::int64_t count, std::int64_t packed) {
  for (; count > 1; count -= count / 2) {
    if (entries[count / 2].packed_start <= packed) entries += count / 2;
  }
  return *entries;
}

// Where a packed byte lies, from the address of the first element.
WEFT_PORTABLE inline std::int64_t offset_of(const std::int64_t* words, std::int64_t packed) {
  std::int64_t offset = 0;
  std::int64_t next = 0;
  do {
    const auto& layout = *reinterpret_cast<const Layout*>(words + next);
    if (layout.cell_size == 0) {
      const Entry& entry = entry_at(reinterpret_cast<const Entry*>(words + layout.list), layout.count, packed);
      packed -= entry.packed_start;
      offset += entry.offset;
      next = entry.layout;
    } else {
      const std::int64_t index = quotient(packed, layout.cell_size);
      packed -= index * layout.cell_size;
      offset += layout.list != 0 ? words[layout.list + index] : layout.first + index * layout.stride;
      next = layout.cell;
    }
  } while (next != 0);
  return offset + packed;
}

}  // namespace weft::flat
