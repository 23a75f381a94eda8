// Integers views an array of the program's whose elements are ints in one form of a call and 64 bits in another.
#pragma once

#include <cstdint>

#include "kernel/object/units.hpp"

namespace weft {

class Integers {
 public:
  Integers() = default;
  // An array whose length depends on a communicator comes without one: see first().
  Integers(const int* values, Count size = 0) : values_(values), size_(size) {}
  Integers(const std::int64_t* values, Count size = 0) : values_(values), size_(size), wide_(true) {}

  bool null() const { return values_ == nullptr; }
  Count size() const { return size_; }
  std::int64_t operator[](Count index) const {
    return wide_ ? static_cast<const std::int64_t*>(values_)[index] : static_cast<const int*>(values_)[index];
  }

  Integers first(Count size) const {
    Integers sized = *this;
    sized.size_ = size;
    return sized;
  }

 private:
  const void* values_ = nullptr;
  Count size_ = 0;
  bool wide_ = false;
};

}  // namespace weft
