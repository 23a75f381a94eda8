#include "kernel/host/catalogue.hpp"

#include <dirent.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "kernel/control/installation.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/control/words.hpp"
#include "kernel/host/kept_files.hpp"

namespace weft {
namespace {

constinit const std::vector<Plugin>* catalogue = nullptr;

std::vector<std::string> descriptors_in(const std::string& folder) {
  std::vector<std::string> paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return paths;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name.ends_with(descriptor_suffix) && !name.starts_with('.')) paths.push_back(folder + "/" + entry->d_name);
  }
  // Every rank must come to the same order, whatever its file system.
  std::ranges::sort(paths);
  return paths;
}

bool ranks_before(const Plugin& left, const Plugin& right) {
  if (left.kind != right.kind) return left.kind < right.kind;
  if (left.priority != right.priority) return left.priority > right.priority;
  if (left.name != right.name) return left.name < right.name;
  return strverscmp(left.version.c_str(), right.version.c_str()) > 0;
}

}  // namespace

std::vector<std::string> plugin_folders(std::string_view plugin_path) {
  std::vector<std::string> folders;
  for (const std::string_view folder : split(plugin_path, ':')) {
    if (folder.starts_with('/')) {
      folders.emplace_back(folder);
    } else if (!folder.empty()) {
      warn_for_job(
          fmt::format("plugin_path: \"{}\" is ignored, as plugins are never loaded from the working directory. Give "
                      "its absolute path",
                      folder));
    }
  }
  folders.push_back(installed_path("weft/plugins"));
  return folders;
}

std::vector<Plugin> read_catalogue(std::span<const std::string> folders) {
  std::vector<Plugin> plugins;
  for (const std::string& folder : folders) {
    for (const std::string& path : descriptors_in(folder)) {
      Plugin plugin = read_descriptor(path);
      const auto place = std::ranges::upper_bound(plugins, plugin, ranks_before);
      plugins.insert(place, std::move(plugin));
    }
  }
  return plugins;
}

const std::vector<Plugin>& discover_plugins(std::string_view plugin_path) {
  catalogue = new std::vector<Plugin>(read_catalogue(plugin_folders(plugin_path)));
  // These two kinds are opened as soon as they are found. The others may be loaded hours later.
  for (const Plugin& plugin : *catalogue) {
    if (plugin.kind != "bootstrap" && plugin.kind != "transport") keep_file(plugin.library);
  }
  return *catalogue;
}

std::span<const Plugin> installed_plugins() {
  if (catalogue == nullptr) return {};
  return *catalogue;
}

}  // namespace weft
