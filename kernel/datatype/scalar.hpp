// Scalar says what the bytes of a predefined datatype mean, for reductions and for conversion to external32.
#pragma once

#include <cstdint>

namespace weft {

enum class Category : std::uint8_t {
  opaque,  // no reduction is defined on it
  byte,
  logical,
  signed_integer,
  unsigned_integer,
  real,        // IEEE binary16 to binary128, by its width
  long_real,   // C's long double
  brain_real,  // bfloat16
};

struct Scalar {
  Category category = Category::opaque;
  std::uint8_t width = 0;           // bytes of one number
  std::uint8_t external_width = 0;  // the same in external32
  bool complex = false;             // two numbers

  constexpr int numbers() const { return complex ? 2 : 1; }
  constexpr bool integer() const {
    return category == Category::signed_integer || category == Category::unsigned_integer;
  }
  constexpr bool floating() const { return category >= Category::real; }
};

}  // namespace weft
