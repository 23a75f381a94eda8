// Scratch is room for some elements of a datatype as they would lie in the program's memory.
#pragma once

#include <memory>
#include <set>

#include "kernel/datatype/datatype.hpp"
#include "kernel/datatype/pass.hpp"

namespace weft {

class Scratch {
 public:
  // Throws std::bad_alloc.
  Scratch(const Datatype& type, Count count);
  Scratch(const Scratch&) = delete;
  ~Scratch() { unmap_before(islands_.end()); }

  std::byte* base() const { return pointer_to(base_); }

 private:
  void find_islands(const Datatype& type, Count count, Bytes padding);
  bool map_islands() const;
  void unmap_before(std::set<Bytes>::const_iterator end) const;

  std::unique_ptr<std::byte[]> bytes_;
  // Absolute addresses may lie terabytes apart. Then only the parts that hold data are mapped, at these offsets.
  std::set<Bytes> islands_;
  Address base_ = 0;
};

}  // namespace weft
