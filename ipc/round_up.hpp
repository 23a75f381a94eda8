// Rounds a size or an address up to a multiple of its unit.
#pragma once

#include <type_traits>

namespace weft {

template <class Integer>
constexpr Integer round_up(Integer value, std::type_identity_t<Integer> unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace weft
