// Chooses the shape of a grid.
#pragma once

#include <span>

#include "kernel/error/result.hpp"

namespace weft {

// Replaces the zeros among `extents` so that the product of all is `size`. The new extents do not increase, and their
// largest and smallest are as close as they can be. Of equally close answers it takes the one with the greatest last
// extent, then the greatest last but one, and so on, which gives the grids that MPICH gives.
Result<> balance(int size, std::span<int> extents);

}  // namespace weft
