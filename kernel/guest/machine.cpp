#include "kernel/guest/machine.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <functional>
#include <string>

#include "kernel/control/small_file.hpp"

namespace weft {
namespace {

// Without /proc, the host's name must do.
Machine identify() {
  const auto inode = [](const char* path) {
    struct stat status{};
    stat(path, &status);
    return status.st_ino;
  };
  utsname system{};
  uname(&system);
  Result<std::string> boot = read_small_file("/proc/sys/kernel/random/boot_id");
  const std::string network = fmt::format("{} {}", boot ? *boot : system.nodename, inode("/proc/self/ns/net"));
  const std::string memory =
      fmt::format("{} {} {} {}", network, geteuid(), system.nodename, inode("/proc/self/ns/pid"));
  return {std::hash<std::string>{}(network), std::hash<std::string>{}(memory)};
}

}  // namespace

const Machine& this_machine() {
  static const Machine machine = identify();
  return machine;
}

}  // namespace weft
