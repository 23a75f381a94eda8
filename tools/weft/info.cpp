#include <fmt/format.h>

#include <algorithm>

#include "kernel/control/setting_registry.hpp"
#include "kernel/control/setting_sources.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/host/catalogue.hpp"
#include "schemas/plugin.h"
#include "tools/weft/commands.hpp"
#include "tools/weft/json.hpp"

namespace weft::tools {
namespace {

toml::array list_of(const std::vector<std::string>& words) {
  toml::array list;
  for (const std::string& word : words) list.push_back(word);
  return list;
}

toml::table describe(const Plugin& plugin) {
  const std::string reason = obstacle(plugin);
  toml::table limits;
  for (const auto& [name, value] : plugin.limits) {
    limits.insert(name, static_cast<std::int64_t>(std::min<std::uint64_t>(value, unlimited)));
  }
  return toml::table{{"name", plugin.name},
                     {"kind", plugin.kind},
                     {"version", plugin.version},
                     {"usable", reason.empty()},
                     {"reason", reason},
                     {"summary", plugin.summary},
                     {"priority", plugin.priority},
                     {"library", plugin.library},
                     {"capabilities", list_of(plugin.capabilities)},
                     {"placements", list_of(plugin.placements)},
                     {"automatic", plugin.automatic},
                     {"required", plugin.required},
                     {"limits", limits}};
}

bool has_range(const Setting& setting) {
  return setting.type == SettingType::integer || setting.type == SettingType::size;
}

toml::table describe(const Setting& setting) {
  toml::table entry{{"name", setting.name},
                    {"type", type_name(setting.type)},
                    {"default", setting.initial},
                    {"origin", setting.origin},
                    {"help", setting.help},
                    {"owner", setting.owner},
                    {"variable", setting_variable(setting.name)}};
  if (setting.type == SettingType::text) entry.insert("value", setting.text);
  if (setting.type == SettingType::flag) entry.insert("value", setting.number != 0);
  if (has_range(setting)) {
    entry.insert("value", setting.number);
    entry.insert("least", setting.least);
    entry.insert("most", setting.most);
  }
  return entry;
}

template <class Item>
toml::array describe_all(std::span<const Item> items) {
  toml::array list;
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

void print(const Plugin& plugin) {
  const std::string reason = obstacle(plugin);
  fmt::print("  {}{}{}{}{}, {}\n", plugin.kind, plugin.kind.empty() ? "" : " ", plugin.name,
             plugin.version.empty() ? "" : "@", plugin.version,
             reason.empty() ? fmt::format("priority {}", plugin.priority) : "unusable: " + reason);
  if (!plugin.summary.empty()) fmt::print("      {}\n", plugin.summary);
  if (plugin.required || plugin.automatic) fmt::print("      {}\n", plugin.required ? "required" : "runs unasked");
  if (!plugin.capabilities.empty()) fmt::print("      capabilities: {}\n", fmt::join(plugin.capabilities, ", "));
  if (allows(plugin, "sidecar")) fmt::print("      placements: {}\n", fmt::join(plugin.placements, ", "));
  for (const auto& [name, value] : plugin.limits) fmt::print("      {}: {}\n", name, value);
  if (reason.empty()) fmt::print("      {}\n", plugin.library);
}

void print(const Setting& setting) {
  const auto shown = [&](const std::string& text) {
    return setting.type == SettingType::text ? '"' + text + '"' : text;
  };
  std::string notes(type_name(setting.type));
  if (has_range(setting) && setting.least != 0 && setting.least != -unlimited) {
    notes += ", at least " + spell(setting.type, setting.least);
  }
  if (has_range(setting) && setting.most != unlimited) notes += ", at most " + spell(setting.type, setting.most);
  if (setting.origin != Setting{}.origin)
    notes += fmt::format("; from {}; default {}", setting.origin, shown(setting.initial));
  fmt::print("  {} = {}  ({})\n      {}\n", setting.name, shown(setting.text), notes, setting.help);
}

}  // namespace

Result<> show_info(Format format) {
  const std::span<const Setting> settings = WEFT_TRY(all_settings());
  const std::string standard = fmt::format("{}.{}", MPI_VERSION, MPI_SUBVERSION);
  if (format == Format::json) {
    print_json(toml::table{{"version", WEFT_VERSION},
                           {"mpi_version", standard},
                           {"plugin_abi_version", WEFT_PLUGIN_ABI_VERSION},
                           {"plugins", describe_all(installed_plugins())},
                           {"settings", describe_all(settings)}});
    return {};
  }
  fmt::print("Weft {}: MPI {}, plugin ABI {}\n\nPlugins, best of each kind first\n", WEFT_VERSION, standard,
             WEFT_PLUGIN_ABI_VERSION);
  for (const Plugin& plugin : installed_plugins()) print(plugin);
  if (installed_plugins().empty()) fmt::print("  none in {}\n", plugin_folders("").back());
  fmt::print("\nSettings\n");
  for (const Setting& setting : settings) print(setting);
  return {};
}

}  // namespace weft::tools
