// Range is some bytes that a step names, and Blocks gives one Range to each rank.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "schemas/collective.h"

namespace weft::classic {

using Bytes = std::int64_t;

// A position within a vector, wherever that vector lies.
struct Part {
  Bytes offset = 0;
  Bytes length = 0;

  Bytes end() const { return offset + length; }
};

struct Range {
  weft_place place{WEFT_SCRATCH, 0};
  Bytes length = 0;

  bool listed() const { return place.space >= WEFT_INPUT_BLOCK; }
  Range operator[](Part part) const { return {{place.space, place.at + part.offset}, part.length}; }
  // As much of the part as lies within it.
  Range clipped(Part part) const {
    const Bytes offset = std::min(part.offset, length);
    return (*this)[{offset, std::min(part.length, length - offset)}];
  }

  bool overlaps(const Range& other) const {
    if (place.space != other.place.space || length == 0 || other.length == 0) return false;
    if (listed()) return place.at == other.place.at;
    return place.at < other.place.at + other.length && other.place.at < place.at + length;
  }
  bool operator==(const Range& other) const {
    return place.space == other.place.space && place.at == other.place.at && length == other.length;
  }
};

class Blocks {
 public:
  // Consecutive blocks around the ring. The second range is empty unless they pass the last block.
  struct Run {
    Range first;
    Range second;

    Bytes length() const { return first.length + second.length; }
  };

  Blocks() = default;
  // Cuts `whole` as evenly as its elements allow.
  Blocks(Range whole, int count, Bytes element = 1) : whole_(whole), count_(count), element_(element) {}

  // Lays blocks of the sizes `size_of(index)` back to back from `start`.
  template <class Size>
  static Blocks sized(weft_place start, int count, Size size_of) {
    Blocks blocks({start, 0}, count);
    blocks.offsets_.reserve(count + 1);
    blocks.offsets_.push_back(0);
    for (int index = 0; index < count; ++index) blocks.offsets_.push_back(blocks.whole_.length += size_of(index));
    return blocks;
  }
  static Blocks listed(weft_space space, int count, const Bytes* sizes, Bytes total) {
    Blocks blocks({{space, 0}, total}, count);
    blocks.listed_sizes_ = sizes;
    return blocks;
  }

  int count() const { return count_; }
  Bytes total() const { return whole_.length; }
  bool listed() const { return whole_.listed(); }
  Range operator[](int index) const {
    return listed() ? Range{{whole_.place.space, index}, listed_sizes_[index]} : whole_[part(index)];
  }
  // The same cuts in another place.
  Blocks in(Range whole) const {
    if (listed()) return sized(whole.place, count_, [&](int index) { return listed_sizes_[index]; });
    Blocks moved = *this;
    moved.whole_.place = whole.place;
    return moved;
  }

  // These are only for blocks that are not listed.
  Range whole() const { return whole_; }
  Part part(int first, int count = 1) const { return {start(first), start(first + count) - start(first)}; }
  Run run(int first, int count) const {
    const int before_end = std::min(count, count_ - first);
    return {whole_[part(first, before_end)], whole_[part(0, count - before_end)]};
  }

 private:
  Bytes start(int index) const {
    if (!offsets_.empty()) return offsets_[index];
    const Bytes elements = whole_.length / element_;
    return (elements / count_ * index + elements % count_ * index / count_) * element_;
  }

  Range whole_;
  int count_ = 0;
  Bytes element_ = 1;
  const Bytes* listed_sizes_ = nullptr;
  std::vector<Bytes> offsets_;  // of uneven blocks, and of their end
};

}  // namespace weft::classic
