// Carries out a read or write with no help from other ranks.
#pragma once

#include "plugins/io/posix/passage.hpp"

namespace weft::posix {

// Gives the bytes moved.
Bytes move_independently(const Passage& passage);

}  // namespace weft::posix
