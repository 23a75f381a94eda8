#include "kernel/control/ancestry.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "kernel/control/small_file.hpp"

namespace weft {
namespace {

// Empty if it cannot be read, as those of another user cannot.
std::string file_of(pid_t process, std::string_view name) {
  Result<std::string> contents = read_small_file(fmt::format("/proc/{}/{}", process, name));
  return contents ? contents.take() : "";
}

pid_t parent_of(pid_t process) {
  constexpr std::string_view label = "\nPPid:";
  const std::string status = file_of(process, "status");
  const std::size_t at = status.find(label);
  return at != std::string::npos ? std::atoi(&status[at + label.size()]) : 0;
}

bool has_same_values(pid_t process, std::span<const std::string> variables) {
  const std::string environment = '\0' + file_of(process, "environ");
  return std::ranges::all_of(variables, [&](const std::string& name) {
    const char* const value = std::getenv(name.c_str());
    return value == nullptr || environment.find('\0' + name + '=' + value + '\0') != std::string::npos;
  });
}

}  // namespace

Ancestry trace_ancestry(std::span<const std::string> launcher_variables) {
  // The first process adopts orphans, and is an ancestor of everybody.
  for (pid_t ancestor = getppid(); ancestor > 1; ancestor = parent_of(ancestor)) {
    if (!has_same_values(ancestor, launcher_variables)) return {.launcher = ancestor};
    // A rank keeps its node's segment mapped after it has finalized.
    if (file_of(ancestor, "maps").find("/memfd:weft-node") != std::string::npos) return {.only_heir = true};
  }
  return {};
}

}  // namespace weft
