// Reads the limit that control groups put on this process's CPU time.
#pragma once

#include <string>

namespace weft::launch {

// How many CPUs' worth of time the tightest enclosing group allows, under cgroup v1 or v2; infinity if none sets a
// limit. `root` is put before the paths of /proc and /sys.
double cpu_quota(const std::string& root = "");

}  // namespace weft::launch
