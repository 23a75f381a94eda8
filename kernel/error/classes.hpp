// The words for the error classes that the standard defines.
#pragma once

namespace weft {

// Null if the standard has no such class.
const char* standard_error_text(int error_class);

}  // namespace weft
