// Plugin is one installed version of a plugin, as its descriptor tells of it. None of its code has been loaded.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernel/control/setting.hpp"

namespace weft {

constexpr std::string_view descriptor_suffix = ".descriptor";

struct Plugin {
  std::string name;
  std::string kind;
  std::string version;
  std::string summary;
  int priority = 0;
  std::vector<std::string> capabilities;
  std::vector<std::pair<std::string, std::uint64_t>> limits;
  std::vector<std::string> placements;
  std::vector<std::string> hardware;
  std::vector<std::string> cards;
  std::vector<std::string> environment;  // for this machine, with or without cards
  std::vector<std::string> leftovers;
  std::vector<std::string> launcher_variables;
  std::string driver;
  std::vector<std::string> memory_kinds;
  bool never_unload = false;
  bool one_endpoint = false;
  bool one_secret = false;
  bool automatic = false;
  bool required = false;
  std::vector<Setting> settings;
  std::string library;  // an absolute path
  std::string defect;   // why the descriptor rules the plugin out; empty if it does not
};

// A descriptor that cannot be read still gives a Plugin: one with a defect, named after its file.
Plugin read_descriptor(const std::string& path);

// Why the plugin cannot be used on this machine, found without loading it. Empty if there is no such reason.
std::string obstacle(const Plugin& plugin);

// False if the plugin is made for devices that this machine lacks.
bool has_cards(const Plugin& plugin);
// Patterns for the files that the plugin may have left in a process that has ended.
std::vector<std::string> leftovers_of(const Plugin& plugin, pid_t process);

// NAME@VERSION
std::string title(const Plugin& plugin);
// `placement` is "in_process" or "sidecar".
bool allows(const Plugin& plugin, std::string_view placement);
bool has_capability(const Plugin& plugin, std::string_view capability);

}  // namespace weft
