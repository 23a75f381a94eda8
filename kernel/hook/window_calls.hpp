// The shortcuts of windows take no lane, so the end of a lane's favour does not close them. Instead, windows use a copy
// of their plugin's table, in which the short ways decline while calls are watched.
#pragma once

#include "kernel/host/host.hpp"
#include "schemas/onesided.h"

namespace weft {

// Gives that copy. A process has one onesided plugin.
const weft_onesided_calls* watchable(const LoadedPlugin& loaded);
// Call after calls_watched() has changed.
void review_window_shortcuts();

}  // namespace weft
