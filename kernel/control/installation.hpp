// The files of the installed tree, which is found from the kernel library so that it can be moved.
#pragma once

#include <string>
#include <string_view>

namespace weft {

// `path` is relative to the folder of the kernel library, or absolute.
std::string installed_path(std::string_view path);

// `folder` is such a path. The build tree has its programs beside the library instead.
std::string installed_program(std::string_view folder, std::string_view name);

}  // namespace weft
