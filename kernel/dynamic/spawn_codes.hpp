// The error codes of a spawn, for a binding that numbers errors differently and cannot tell how many there are.
#pragma once

#include <span>

namespace weft {

// Those that a spawn on this thread has stored since the last call.
std::span<int> take_spawn_codes();

}  // namespace weft
