// The symmetric heap. It grows by a region whenever a block does not fit. All PEs make the same choices, so a block has
// one offset everywhere.
#pragma once

#include <cstddef>

#include "kernel/api/shmem/calls.hpp"

namespace weft::shmem {

// Collective. The first region has room for `size` bytes.
void begin_heap(Call call, std::size_t size);
void end_heap();

// Collective over the world.
std::size_t greatest(Call call, std::size_t own);

}  // namespace weft::shmem
