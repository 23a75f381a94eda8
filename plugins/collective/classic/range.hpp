// Range is some bytes that a step names, and Blocks gives one Range to each rank.
#pragma once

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
  Blocks() = default;
  // Cuts `whole` as evenly as its elements allow.
  Blocks(Range whole, int count, Bytes element = 1) : whole_(whole), count_(count), element_(element) {}
  // Lays blocks of these sizes back to back from the start of `whole`.
  Blocks(Range whole, int count, const Bytes* sizes) : whole_(whole), count_(count), sizes_(sizes), offsets_(count) {
    for (int index = 1; index < count; ++index) offsets_[index] = offsets_[index - 1] + sizes[index - 1];
  }
  static Blocks listed(weft_space space, int count, const Bytes* sizes, Bytes total) {
    Blocks blocks({{space, 0}, total}, count);
    blocks.sizes_ = sizes;
    return blocks;
  }

  int count() const { return count_; }
  Bytes total() const { return whole_.length; }
  bool listed() const { return whole_.listed(); }

  // Only for blocks that are not listed.
  Part part(int index) const {
    if (sizes_ != nullptr) return {offsets_[index], sizes_[index]};
    return {start(index), start(index + 1) - start(index)};
  }
  Range operator[](int index) const {
    return listed() ? Range{{whole_.place.space, index}, sizes_[index]} : whole_[part(index)];
  }
  // The same cuts in another place.
  Blocks in(Range whole) const {
    return sizes_ != nullptr ? Blocks(whole, count_, sizes_) : Blocks(whole, count_, element_);
  }

 private:
  Bytes start(int index) const {
    const Bytes elements = whole_.length / element_;
    return (elements / count_ * index + elements % count_ * index / count_) * element_;
  }

  Range whole_;
  int count_ = 0;
  Bytes element_ = 1;
  const Bytes* sizes_ = nullptr;
  std::vector<Bytes> offsets_;
};

}  // namespace weft::classic
