// Finds the rest of the installed tree from the running program, so that the tree can be moved or linked to.
#pragma once

#include <string>

#include "schemas/layout.h"

namespace weft::tools {

// `path` is relative to the folder of the programs, as the WEFT_PROGRAMS_TO_ constants are, or absolute.
std::string from_programs(const std::string& path);

}  // namespace weft::tools
