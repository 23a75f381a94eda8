// What a rank can do to another of its node without a message: wake it, and copy from or to its private memory.
#pragma once

#include <cstddef>

#include "kernel/group/process.hpp"

namespace weft {

// After a store that may end that process's wait on the lane. Does nothing for a process of another node.
void wake_neighbour(ProcessName neighbour, int lane);

// False if the copy is not allowed, perhaps after a part of it. No later one is tried then.
bool read_neighbour(ProcessName neighbour, std::byte* to, std::uint64_t from, Bytes length);
bool write_neighbour(ProcessName neighbour, std::uint64_t to, const std::byte* from, Bytes length);

}  // namespace weft
