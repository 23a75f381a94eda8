#include "kernel/host/plugin.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <span>

#include "kernel/control/settings.hpp"
#include "kernel/control/small_file.hpp"
#include "kernel/control/words.hpp"
#include "kernel/host/kept_files.hpp"
#include "schemas/descriptor.pb-c.h"
#include "schemas/plugin.h"

namespace weft {
namespace {

using Descriptor = Weft__PluginDescriptor;

constexpr auto hosted_kinds =
    std::to_array<std::string_view>({"bootstrap", "collective", "hook", "io", "memory", "onesided", "transport"});

struct FreeDescriptor {
  void operator()(Descriptor* descriptor) const { weft__plugin_descriptor__free_unpacked(descriptor, nullptr); }
};

bool is_name(std::string_view text) {
  return !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

bool is_version(std::string_view text) {
  return text.find_first_not_of("0123456789.") == std::string_view::npos &&
         std::ranges::count(split(text, '.'), "") == 0;
}

// Files are called KIND-NAME-VERSION, which lets a plugin whose descriptor is lost still be asked for and explained.
void name_after_file(Plugin& plugin, std::string_view stem) {
  const std::vector<std::string_view> parts = split(stem, '-');
  plugin.name = stem;
  if (parts.size() != 3) return;
  plugin.kind = parts[0];
  plugin.name = parts[1];
  plugin.version = parts[2];
}

Result<Setting> declare(const Weft__PluginDescriptor__Setting& declared, const std::string& owner) {
  // SettingType has the numbers of the schema's Type.
  if (!is_name(declared.name) || static_cast<unsigned>(declared.type) > static_cast<unsigned>(SettingType::size)) {
    return fail(MPI_ERR_OTHER, "the setting \"{}\" has a bad name or type", declared.name);
  }
  const auto type = static_cast<SettingType>(declared.type);
  Setting setting{
      owner + "_" + declared.name, type, type == SettingType::size ? 0 : -unlimited, unlimited, declared.help, owner};
  for (const auto& [spelling, bound] : {std::pair{declared.least, &setting.least}, {declared.most, &setting.most}}) {
    if (*spelling == '\0') continue;
    WEFT_TRY(setting.assign(spelling));
    *bound = setting.number;
  }
  WEFT_TRY(setting.assign(*declared.initial == '\0' && type != SettingType::text ? "0" : declared.initial));
  setting.initial = setting.text;
  return setting;
}

Result<> take_details(Plugin& plugin, const Descriptor& descriptor) {
  plugin.capabilities.assign(descriptor.capabilities, descriptor.capabilities + descriptor.n_capabilities);
  plugin.hardware.assign(descriptor.hardware, descriptor.hardware + descriptor.n_hardware);
  plugin.environment.assign(descriptor.environment, descriptor.environment + descriptor.n_environment);
  plugin.cards.assign(descriptor.cards, descriptor.cards + descriptor.n_cards);
  if (descriptor.n_environment_without_cards > 0 && !has_cards(plugin)) {
    plugin.environment.insert(plugin.environment.end(), descriptor.environment_without_cards,
                              descriptor.environment_without_cards + descriptor.n_environment_without_cards);
  }
  plugin.leftovers.assign(descriptor.leftovers, descriptor.leftovers + descriptor.n_leftovers);
  for (const std::string& pattern : plugin.leftovers) {
    if (!pattern.starts_with('/') || pattern.find("pid}") == std::string::npos) {
      return fail(MPI_ERR_OTHER, "\"{}\" is not an absolute path with a process id", pattern);
    }
  }
  for (const std::string& variable : plugin.environment) {
    if (variable.find('=', 1) == std::string::npos) return fail(MPI_ERR_OTHER, "\"{}\" is not NAME=VALUE", variable);
  }
  plugin.launcher_variables.assign(descriptor.launcher_variables,
                                   descriptor.launcher_variables + descriptor.n_launcher_variables);
  plugin.driver = descriptor.driver;
  plugin.memory_kinds.assign(descriptor.memory_kinds, descriptor.memory_kinds + descriptor.n_memory_kinds);
  plugin.never_unload = descriptor.never_unload != 0;
  plugin.one_endpoint = descriptor.one_endpoint != 0;
  plugin.one_secret = descriptor.one_secret != 0;
  for (const auto* limit : std::span(descriptor.limits, descriptor.n_limits)) {
    plugin.limits.emplace_back(limit->name, limit->value);
  }
  for (const auto placement : std::span(descriptor.placements, descriptor.n_placements)) {
    if (placement == WEFT__PLUGIN_DESCRIPTOR__PLACEMENT__IN_PROCESS) plugin.placements.emplace_back("in_process");
    if (placement == WEFT__PLUGIN_DESCRIPTOR__PLACEMENT__SIDECAR) plugin.placements.emplace_back("sidecar");
  }
  if (descriptor.n_placements == 0) plugin.placements.emplace_back("in_process");
  for (const auto* declared : std::span(descriptor.settings, descriptor.n_settings)) {
    plugin.settings.push_back(WEFT_TRY(declare(*declared, plugin.name)));
  }
  return {};
}

Result<> decode(Plugin& plugin, const std::string& path) {
  const auto damaged = [&](const std::string& how) {
    return fail(MPI_ERR_OTHER, "its descriptor {} is damaged: {}", path, how);
  };
  auto bytes = read_small_file(path);
  if (!bytes) return fail(MPI_ERR_OTHER, "its descriptor {} cannot be read: {}", path, last_failure());
  const std::unique_ptr<Descriptor, FreeDescriptor> descriptor(
      weft__plugin_descriptor__unpack(nullptr, bytes->size(), reinterpret_cast<const std::uint8_t*>(bytes->data())));
  if (!descriptor) return damaged("it is not an encoded weft.PluginDescriptor");
  if (descriptor->abi_version == 0) return damaged("it has no abi_version");
  if (!is_name(descriptor->name) || !is_name(descriptor->kind) || !is_version(descriptor->version)) {
    return damaged("its name, kind or version is missing or malformed");
  }
  plugin.name = descriptor->name;
  plugin.kind = descriptor->kind;
  plugin.version = descriptor->version;
  plugin.summary = descriptor->summary;
  plugin.priority = descriptor->priority;
  plugin.automatic = descriptor->automatic != 0;
  plugin.required = descriptor->required != 0;
  if (descriptor->abi_version != WEFT_PLUGIN_ABI_VERSION) {
    return fail(MPI_ERR_OTHER, "it was built for plugin ABI version {}, but this Weft has version {}",
                descriptor->abi_version, WEFT_PLUGIN_ABI_VERSION);
  }
  if (!take_details(plugin, *descriptor)) return damaged(last_failure());
  return {};
}

bool matches_a_file(const std::string& pattern) {
  glob_t matches{};
  const bool found = glob(pattern.c_str(), GLOB_NOSORT, nullptr, &matches) == 0;
  globfree(&matches);
  return found;
}

}  // namespace

Plugin read_descriptor(const std::string& path) {
  const std::string stem = path.substr(0, path.size() - descriptor_suffix.size());
  Plugin plugin;
  plugin.library = stem + ".so";
  name_after_file(plugin, std::string_view(stem).substr(stem.rfind('/') + 1));
  if (!decode(plugin, path)) {
    plugin.defect = last_failure();
    plugin.settings.clear();
  }
  return plugin;
}

std::string title(const Plugin& plugin) {
  return plugin.version.empty() ? plugin.name : plugin.name + "@" + plugin.version;
}

bool allows(const Plugin& plugin, std::string_view placement) {
  return std::ranges::find(plugin.placements, placement) != plugin.placements.end();
}

bool has_capability(const Plugin& plugin, std::string_view capability) {
  return std::ranges::find(plugin.capabilities, capability) != plugin.capabilities.end();
}

bool has_cards(const Plugin& plugin) {
  return plugin.cards.empty() || std::ranges::any_of(plugin.cards, matches_a_file);
}

std::vector<std::string> leftovers_of(const Plugin& plugin, pid_t process) {
  std::vector<std::string> patterns = plugin.leftovers;
  for (std::string& pattern : patterns) {
    for (const auto& [mark, id] : {std::pair<std::string_view, std::string>{"{pid}", std::to_string(process)},
                                   {"{hex_pid}", fmt::format("{:08x}", process)}}) {
      if (const std::size_t at = pattern.find(mark); at != std::string::npos) pattern.replace(at, mark.size(), id);
    }
  }
  return patterns;
}

std::string obstacle(const Plugin& plugin) {
  if (!plugin.defect.empty()) return plugin.defect;
  if (std::ranges::count(hosted_kinds, plugin.kind) == 0) return "this Weft has no use for plugins of its kind";
  const bool has_sidecars = plugin.kind == "transport" || plugin.kind == "collective";
  if (!allows(plugin, "in_process") && (!has_sidecars || !allows(plugin, "sidecar"))) {
    return "it does not allow running in the rank's process";
  }
  if (access(kept_file(plugin.library).c_str(), R_OK) != 0) {
    return fmt::format("its library {} cannot be read: {}", plugin.library, strerrordesc_np(errno));
  }
  if (!plugin.hardware.empty() && std::ranges::none_of(plugin.hardware, matches_a_file)) {
    return fmt::format("its hardware is absent: there is no {}", plugin.hardware.front());
  }
  return {};
}

}  // namespace weft
