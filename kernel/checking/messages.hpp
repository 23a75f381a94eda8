// The checking mode compares each message's type signature with its receive's, and ends the job if they differ. A
// typed message never goes as one frame, and its print takes the place of the address in its opening frame.
#pragma once

#include "kernel/request/request.hpp"

namespace weft {

// These need the lane's lock.

// The message has met a receive, which may be the kernel's own for one that is early.
[[gnu::cold]] void check_opening(const OpeningFrame& frame, const Request& receive);
// An early message has met the program's receive.
[[gnu::cold]] void check_kept(const Message& message, const Request& receive);
[[gnu::cold]] void forget_print(const Message& message);

// Bytes that have been packed from `original`, with as much of its signature as they can keep.
Buffer packed_copy(const std::byte* bytes, const Buffer& original);

}  // namespace weft
