// The machine's types for the numbers in packed data, and access to them at any alignment.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace weft {

#if defined(__x86_64__)
using Half = _Float16;
using Quad = __float128;
#else
using Half = __fp16;
using Quad = long double;
static_assert(std::numeric_limits<long double>::digits == 113, "long double must be IEEE binary128");
#endif

// bfloat16: the upper half of a float.
class BrainFloat {
 public:
  BrainFloat() = default;
  // Rounds to the nearest, ties to even. A NaN must have no payload in its lower half, as none that comes of arithmetic
  // on this type has.
  constexpr BrainFloat(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    bits_ = (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

 private:
  std::uint16_t bits_;
};

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Zeroes the six bytes that an x87 long double leaves unused, so that equal values are equal bytes.
template <class T>
void store(std::byte* to, T value) {
  constexpr bool padded = std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64;
  constexpr std::size_t used = padded ? 10 : sizeof value;
  std::memcpy(to, &value, used);
  if constexpr (padded) std::memset(to + used, 0, sizeof value - used);
}

}  // namespace weft
