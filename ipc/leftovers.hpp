// Removes the named files that a library has left in a process that was killed.
#pragma once

#include <string>

namespace weft::ipc {

// `pattern` is the shell's. Only this user's own plain files are removed.
void remove_files(const std::string& pattern);

}  // namespace weft::ipc
