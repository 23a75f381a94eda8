// The catalogue of installed plugins, made from their descriptors alone.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/host/plugin.hpp"

namespace weft {

// The folders of `plugin_path`, then the installed one.
std::vector<std::string> plugin_folders(std::string_view plugin_path);

// Every plugin in the folders, by kind and then best first: the highest priority, the newest version, the earliest
// folder.
std::vector<Plugin> read_catalogue(std::span<const std::string> folders);

// Reads the catalogue of this process. The settings registry calls it, once.
const std::vector<Plugin>& discover_plugins(std::string_view plugin_path);
// Empty until all_settings has been called.
std::span<const Plugin> installed_plugins();

}  // namespace weft
