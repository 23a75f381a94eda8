// Datatype describes where the bytes of one element lie.
#pragma once

#include <cstddef>

#include "kernel/object/handle_table.hpp"
#include "kernel/object/units.hpp"

namespace weft {

class Datatype : public Object {
 public:
  Bytes size() const { return size_; }
  Bytes extent() const { return extent_; }
  Bytes true_lower_bound() const { return true_lower_bound_; }
  bool committed() const { return committed_; }
  // Whether `count` elements are one run of bytes, in order, from the true lower bound.
  bool contiguous(Count count) const { return count <= contiguous_up_to_; }

  // Copy `length` bytes of the packed form of the elements at `base`, from any `offset` in it.
  void pack(const std::byte* base, Bytes offset, std::byte* to, Bytes length) const;
  void unpack(std::byte* base, Bytes offset, const std::byte* from, Bytes length) const;

 private:
  Bytes size_ = 0;
  Bytes extent_ = 0;
  Bytes true_lower_bound_ = 0;
  Count contiguous_up_to_ = 0;
  bool committed_ = false;
};

extern HandleTable<Datatype> datatypes;

// Binds the standard's handles. Idempotent and thread-safe.
void predefine_datatypes();

}  // namespace weft
