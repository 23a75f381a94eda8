// Chooses the shape of a grid.
#pragma once

#include <span>

#include "kernel/error/result.hpp"

namespace weft {

// Replaces the zeros among `extents` so that the product of all is `size`. The new extents do not increase, and their
// largest and smallest are as close as they can be; of equally close answers, the first in dictionary order is taken.
Result<> balance(int size, std::span<int> extents);

}  // namespace weft
