// The machine's types for the numbers in packed data, and access to them at any alignment.
#pragma once

#include <cstddef>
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
