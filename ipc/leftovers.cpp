#include "ipc/leftovers.hpp"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <span>

namespace weft::ipc {

void remove_files(const std::string& pattern) {
  glob_t matches{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches);
  for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) {
    struct stat status{};
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid()) unlink(path);
  }
  globfree(&matches);
}

}  // namespace weft::ipc
