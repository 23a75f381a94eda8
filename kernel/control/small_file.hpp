// Reads a descriptor, a settings file or the like, whole.
#pragma once

#include <string>

#include "kernel/error/result.hpp"

namespace weft {

// The failure's text is the system's reason alone, and a missing file is MPI_ERR_NO_SUCH_FILE.
Result<std::string> read_small_file(const std::string& path);

}  // namespace weft
