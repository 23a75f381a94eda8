#include "kernel/host/kept_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "ipc/descriptor.hpp"

namespace weft {
namespace {

// None is ever closed: the dynamic loader knows a library by its name, so a number must not come to mean another file.
struct Kept {
  std::mutex mutex;
  std::map<std::string, int> descriptors;
};

Kept& kept() {
  static auto& instance = *new Kept;
  return instance;
}

bool is_at(int descriptor, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

}  // namespace

void keep_file(const std::string& path) {
  const std::scoped_lock lock(kept().mutex);
  const auto earlier = kept().descriptors.find(path);
  if (earlier != kept().descriptors.end() && is_at(earlier->second, path)) return;
  if (ipc::Descriptor file = ipc::above_standard_streams(open(path.c_str(), O_PATH | O_CLOEXEC))) {
    kept().descriptors[path] = file.release();
  }
}

std::string kept_file(const std::string& path) {
  const std::scoped_lock lock(kept().mutex);
  const auto found = kept().descriptors.find(path);
  if (found == kept().descriptors.end() || is_at(found->second, path)) return path;
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(found->second);
}

}  // namespace weft
