#include "kernel/control/setting_sources.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "kernel/control/installation.hpp"
#include "kernel/control/small_file.hpp"
#include "kernel/control/words.hpp"
#include "schemas/layout.h"

namespace weft {
namespace {

// Variables of the launcher, the wrappers and the tests, and those that environment modules define for any package.
bool is_no_setting(std::string_view name) {
  constexpr std::array<std::string_view, 5> prefixes{"agent", "job", "parent", "spare_hosts", "test_"};
  constexpr std::array<std::string_view, 9> names{"cc",   "config", "cxx",  "dir",    "home",
                                                  "path", "prefix", "root", "version"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); }) ||
         std::ranges::count(names, name) != 0;
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return std::string(value != nullptr ? trimmed(value) : "");
}

enum class Presence { optional, required };

Result<> add_file(std::vector<Assignment>& assignments, const std::string& path, Presence presence) {
  // An optional file may also lie in a home folder that is another user's, as under sudo or in a container.
  if (path.empty() || (presence == Presence::optional && access(path.c_str(), F_OK) != 0)) return {};
  auto contents = read_small_file(path);
  if (!contents) {
    return fail(MPI_ERR_ARG, "cannot read the settings file \"{}\"{}: {}", path,
                presence == Presence::required ? " that WEFT_CONFIG names" : "", last_failure());
  }
  for (Assignment& found : WEFT_TRY(parse_settings_file(*contents, path))) assignments.push_back(std::move(found));
  return {};
}

void add_environment(std::vector<Assignment>& assignments) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with(variable_prefix)) continue;
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = text.substr(0, equals);
    const std::string_view value = trimmed(text.substr(equals + 1));
    std::string name = setting_name(key);
    if (value.empty() || is_no_setting(name)) continue;
    assignments.push_back({std::move(name), std::string(value), std::string(key)});
  }
}

}  // namespace

std::string user_settings_folder() {
  // The XDG rules say to ignore a relative folder.
  std::string folder = variable("XDG_CONFIG_HOME");
  if (!folder.starts_with('/')) {
    folder = variable("HOME");
    if (!folder.starts_with('/')) return {};
    folder += "/.config";
  }
  return folder + "/weft";
}

Result<std::vector<Assignment>> read_assignments() {
  std::vector<Assignment> assignments;
  const std::array folders{installed_path(WEFT_LIBRARY_TO_SETTINGS "/weft"), user_settings_folder()};
  // What anybody has chosen outranks what was measured.
  for (const std::string_view file : {tuned_file_name, std::string_view("settings.toml")}) {
    for (const std::string& folder : folders) {
      if (!folder.empty()) WEFT_TRY(add_file(assignments, fmt::format("{}/{}", folder, file), Presence::optional));
    }
  }
  WEFT_TRY(add_file(assignments, variable("WEFT_CONFIG"), Presence::required));
  add_environment(assignments);
  return assignments;
}

}  // namespace weft
