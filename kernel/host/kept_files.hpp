// Holds on to installed files that a job may need later, so that removing or upgrading a package cannot take them away.
#pragma once

#include <string>

namespace weft {

// Keeps the file that is at `path` now, if there is one, for as long as the process lives.
void keep_file(const std::string& path);

// A name for the file that was last kept from `path`, which this process's sidecars can open too. It is `path` itself
// unless that file has been removed or replaced.
std::string kept_file(const std::string& path);

}  // namespace weft
