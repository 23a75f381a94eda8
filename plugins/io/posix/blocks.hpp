// Lists of blocks of a file, in ascending order, and the copies between their packed bytes and an image of the file.
#pragma once

#include <cstddef>
#include <span>

#include "plugins/io/posix/workspace.hpp"

namespace weft::posix {

using Blocks = std::span<const weft_block>;

// The positions from `first` up to, but without, `end`.
struct Stretch {
  Bytes first = 0;
  Bytes end = 0;

  Bytes size() const { return end - first; }
  bool overlaps(const Stretch& other) const { return first < other.end && other.first < end; }
};

inline Bytes end_of(const weft_block& block) { return block.offset + (block.count - 1) * block.stride + block.length; }
// There is at least one.
inline Stretch hull_of(Blocks blocks) { return {blocks.front().offset, end_of(blocks.back())}; }
Count runs_in(Blocks blocks);

// Calls `visit(position, length)`.
template <class Visit>
void for_each_run(Blocks blocks, Visit visit) {
  for (const weft_block block : blocks) {
    for (Count run = 0; run < block.count; ++run) visit(block.offset + run * block.stride, block.length);
  }
}

// Memory that stands for a stretch of the file, and lies within its pages as that does.
class Image {
 public:
  Image() = default;
  Image(Scratch& scratch, Stretch stretch)
      : origin_(stretch.first / page * page), bytes_(scratch.reserve(stretch.end - origin_)) {}

  std::byte* at(Bytes position) const { return bytes_ + (position - origin_); }

  void scatter(Blocks blocks, const std::byte* from) const;
  // Leaves out what lies at `end` or beyond. Gives how many bytes it copied.
  Bytes gather(Blocks blocks, Bytes end, std::byte* to) const;

 private:
  Bytes origin_ = 0;
  std::byte* bytes_ = nullptr;
};

}  // namespace weft::posix
