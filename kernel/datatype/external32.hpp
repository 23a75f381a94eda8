// Conversion to and from external32, the standard's portable representation: big-endian, IEEE, and without padding.
#pragma once

#include <cstddef>

#include "kernel/datatype/datatype.hpp"

namespace weft {

// Writes count * type.external_size() bytes. Fails with MPI_ERR_CONVERSION at a value that its external width cannot
// hold, such as a long beyond 32 bits.
Result<> pack_external32(const void* from, Count count, const Datatype& type, std::byte* to);

void unpack_external32(const std::byte* from, void* to, Count count, const Datatype& type);

}  // namespace weft
