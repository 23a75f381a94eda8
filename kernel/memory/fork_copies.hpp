// Gives a child from fork a copy of the program's memory that Weft has made shared, as it would have got of any other.
#pragma once

#include <cstddef>

#include "kernel/error/result.hpp"

namespace weft {

// `start` is where all of `file` is mapped. Both must last as long as the process.
Result<> copy_at_fork(void* start, std::size_t size, int file);

// `number` is that of pread or of pwrite. The system is called directly, since a sanitizer forbids reading the gaps
// between variables.
bool transfer_whole(long number, int file, void* memory, std::size_t size, std::size_t at);

}  // namespace weft
