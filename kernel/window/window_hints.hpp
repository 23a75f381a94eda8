// The hints of the standard that a window keeps. None of them changes what an operation means.
#pragma once

#include "kernel/object/info.hpp"

namespace weft {

// Sets the defaults, and then takes what `given` has for a new window.
void take_first_window_hints(Info& kept, const Info& given);
// Takes those that can still change. Like the former, it ignores unknown keys and values that make no sense.
void take_window_hints(Info& kept, const Info& given);

}  // namespace weft
