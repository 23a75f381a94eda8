// Follows the buffers of a thread's latest long messages. Once they no longer fit in the caches together, writing one
// through the caches only pushes out the next that is to be read.
#pragma once

#include "kernel/datatype/buffer.hpp"

namespace weft::working_set {

// No shorter message counts, and none is written past the caches.
constexpr Bytes shortest = 1 << 20;

void note(const Buffer& buffer, Bytes length);
bool outgrows_caches();

}  // namespace weft::working_set
