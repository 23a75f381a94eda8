// Integers views an array of the program's whose elements are ints in one form of a call and 64 bits in another.
#pragma once

#include <cstdint>

#include "kernel/object/units.hpp"

namespace weft {

class Integers {
 public:
  Integers() = default;
  // An array whose length depends on a communicator comes without one: see first().
  Integers(const int* values, Count size = 0) : values_(values), shape_(2 * size) {}
  Integers(const std::int64_t* values, Count size = 0) : values_(values), shape_(2 * size + 1) {}

  bool null() const { return values_ == nullptr; }
  Count size() const { return shape_ >> 1; }
  std::int64_t operator[](Count index) const {
    return wide() ? static_cast<const std::int64_t*>(values_)[index] : static_cast<const int*>(values_)[index];
  }

  Integers first(Count size) const {
    Integers sized = *this;
    sized.shape_ = 2 * size + (shape_ & 1);
    return sized;
  }

 private:
  bool wide() const { return (shape_ & 1) != 0; }

  const void* values_ = nullptr;
  // Twice the size, plus one if they are wide. Two whole words are passed in registers.
  Count shape_ = 0;
};

}  // namespace weft
