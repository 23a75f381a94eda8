// The environment variables that the specification defines, under their present names or their former ones.
#pragma once

#include <cstddef>

#include "kernel/error/result.hpp"

namespace weft::shmem {

// SHMEM_SYMMETRIC_SIZE, or its default.
Result<std::size_t> first_heap_size();
bool debugging();
// Prints what SHMEM_VERSION and SHMEM_INFO ask for.
void print_introduction(std::size_t heap_size);

}  // namespace weft::shmem
