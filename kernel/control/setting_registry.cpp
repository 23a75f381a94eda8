#include "kernel/control/setting_registry.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernel/control/setting_sources.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/control/words.hpp"
#include "kernel/host/catalogue.hpp"

namespace weft {

constinit Settings current_settings;

namespace {

constexpr std::string_view plugin_path = "plugin_path";

void set_default(Setting& setting, std::string_view text) { setting.initial = setting.text = text; }
void set_default(Setting& setting, std::int64_t number) {
  setting.number = number;
  set_default(setting, spell(setting.type, number));
}

void copy_value(const Setting& setting, std::string_view& member) { member = setting.text; }
void copy_value(const Setting& setting, std::int64_t& member) { member = setting.number; }
void copy_value(const Setting& setting, bool& member) { member = setting.number != 0; }

struct Registry {
  Registry() {
#define WEFT_DECLARE(type, name, initial, least, most, help) \
  set_default(list.emplace_back(Setting{#name, SettingType::type, least, most, help, "kernel"}), initial);
    WEFT_KERNEL_SETTINGS(WEFT_DECLARE)
#undef WEFT_DECLARE
    if (!gather()) failure = last_failure();
  }

  Setting* find(std::string_view name) {
    const auto found = std::ranges::find(list, name, &Setting::name);
    return found != list.end() ? &*found : nullptr;
  }

  // The plugins' settings are known only once plugin_path has its value.
  Result<> gather() {
    const std::vector<Assignment> assignments = WEFT_TRY(read_assignments());
    for (const Assignment& assignment : assignments) {
      if (assignment.name == plugin_path) WEFT_TRY(apply(assignment));
    }
    for (const Plugin& plugin : discover_plugins(find(plugin_path)->text)) {
      for (const Setting& setting : plugin.settings) {
        if (find(setting.name) == nullptr) list.push_back(setting);
      }
    }
    for (const Assignment& assignment : assignments) WEFT_TRY(apply(assignment));
    return {};
  }

  Result<> apply(const Assignment& assignment) {
    Setting* const setting = find(assignment.name);
    if (setting == nullptr) {
      // No error, since one file or shell profile may serve machines with different plugins.
      warn_for_job(fmt::format("{} is ignored: {}", assignment.origin, describe_unknown(assignment.name)));
      return {};
    }
    if (!setting->assign(assignment.value)) return fail(MPI_ERR_ARG, "{}: {}", assignment.origin, last_failure());
    setting->origin = assignment.origin;
    return {};
  }

  std::string describe_unknown(std::string_view name) const {
    std::vector<std::string_view> names;
    names.reserve(list.size());
    for (const Setting& setting : list) names.emplace_back(setting.name);
    const std::string_view nearest = nearest_word(name, names);
    if (nearest.empty()) return fmt::format("there is no setting \"{}\". \"weft info\" lists them all", name);
    return fmt::format("there is no setting \"{}\". Did you mean \"{}\"?", name, nearest);
  }

  std::vector<Setting> list;
  std::string failure;
  std::mutex mutex;  // for the values and `fixed`
  bool fixed = false;
};

Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

}  // namespace

Result<std::span<const Setting>> all_settings() {
  if (!registry().failure.empty()) return fail(MPI_ERR_ARG, "{}", registry().failure);
  return std::span<const Setting>(registry().list);
}

const Setting* find_setting(std::string_view name) {
  return registry().failure.empty() ? registry().find(name) : nullptr;
}

Result<> check_setting(std::string_view name, std::string_view spelling) {
  WEFT_TRY(all_settings());
  const Setting* const setting = find_setting(name);
  if (setting == nullptr) return fail(MPI_ERR_ARG, "{}", registry().describe_unknown(name));
  return snapshot(*setting).assign(spelling);
}

bool is_changeable(const Setting& setting) { return setting.name != plugin_path; }

bool settings_are_fixed() {
  const std::scoped_lock lock(registry().mutex);
  return registry().fixed;
}

Setting snapshot(const Setting& setting) {
  const std::scoped_lock lock(registry().mutex);
  return setting;
}

Result<> change_setting(const Setting& setting, std::string_view spelling, std::string_view origin) {
  const std::scoped_lock lock(registry().mutex);
  Setting changed = setting;
  WEFT_TRY(changed.assign(spelling));
  if (changed.text == setting.text) return {};
  if (registry().fixed || !is_changeable(setting)) {
    return fail(MPI_ERR_READ_ONLY, "{} is in use and can no longer be changed", setting.name);
  }
  Setting& target = *registry().find(setting.name);
  target.number = changed.number;
  target.text = changed.text;
  target.origin = origin;
  return {};
}

Result<> load_settings() {
  WEFT_TRY(all_settings());
  const std::scoped_lock lock(registry().mutex);
  if (std::exchange(registry().fixed, true)) return {};
#define WEFT_COPY(type, name, initial, least, most, help) copy_value(*registry().find(#name), current_settings.name);
  WEFT_KERNEL_SETTINGS(WEFT_COPY)
#undef WEFT_COPY
  return {};
}

}  // namespace weft
