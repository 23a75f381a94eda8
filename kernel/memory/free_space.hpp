// FreeSpace keeps account of which addresses are unused. It never touches them, so no overrun or peer can corrupt it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "kernel/object/units.hpp"

namespace weft {

class FreeSpace {
 public:
  using Ranges = std::map<std::uintptr_t, Bytes>;

  // Joins the range with those that it touches.
  void add(std::uintptr_t start, Bytes length);
  // Takes from the shortest range that is long enough, in logarithmic time. `alignment` is a power of two.
  std::optional<std::uintptr_t> take(Bytes length, Bytes alignment);

  const Ranges& ranges() const { return by_start_; }

 private:
  void insert(std::uintptr_t start, Bytes length);
  void erase(std::uintptr_t start, Bytes length);

  Ranges by_start_;
  std::set<std::pair<Bytes, std::uintptr_t>> by_length_;
};

}  // namespace weft
