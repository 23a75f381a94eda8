// Where the executable's global and static variables are, as its program headers tell.
#pragma once

#include <cstddef>
#include <vector>

namespace weft::shmem {

// Whole pages that the program can write.
struct Variables {
  std::byte* start;
  std::size_t size;
  std::size_t from_file;  // so many of the first bytes; the rest began as zeroes
};

// One, unless the program was built for a large memory model.
std::vector<Variables> executable_variables();
// Whether the bytes are the executable's, and cannot be written.
bool is_constant(const void* address, std::size_t size);

}  // namespace weft::shmem
