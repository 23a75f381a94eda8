// The files of the installed tree, which is found from the kernel library so that it can be moved.
#pragma once

#include <string>
#include <string_view>

#include "kernel/error/result.hpp"

namespace weft {

// `path` is relative to the folder of the kernel library, or absolute.
std::string installed_path(std::string_view path);

// `folder` is such a path. The build tree has its programs beside the library instead.
std::string installed_program(std::string_view folder, std::string_view name);

// The failure's text is the system's reason alone, and a missing file is MPI_ERR_NO_SUCH_FILE.
Result<std::string> read_small_file(const std::string& path);

}  // namespace weft
