// The end of a window that a rank's failure has broken. Its ranks then wait for each other no more, so a neighbour may
// still be storing into this one's memory and board, which are kept until all have left or died.
#pragma once

#include "plugins/onesided/window.hpp"

namespace weft::onesided {

// Without the lock. The window must be deleted next.
void wreck(Window& window);
// Releases the memory of those that all neighbours are done with.
void salvage_wrecks();

}  // namespace weft::onesided
