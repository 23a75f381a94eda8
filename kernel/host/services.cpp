#include "kernel/host/services.hpp"

#include <algorithm>

#include "kernel/control/setting_registry.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/host/environment.hpp"
#include "kernel/host/host.hpp"
#include "kernel/offer/tables.hpp"
#include "kernel/sharing/services.hpp"

namespace weft {
namespace {

thread_local std::string explanation;

const Plugin& plugin_of(const weft_host* host) { return *static_cast<const Services*>(host)->plugin; }

const Setting* setting_for(const weft_host* host, const char* name) {
  const Plugin& plugin = plugin_of(host);
  const auto own = std::ranges::find(plugin.settings, plugin.name + "_" + name, &Setting::name);
  return own != plugin.settings.end() ? &value_of(*own) : find_setting(name);
}

std::int64_t read_number(const weft_host* host, const char* name) noexcept {
  const Setting* const setting = setting_for(host, name);
  return setting != nullptr ? setting->number : 0;
}

const char* read_text(const weft_host* host, const char* name) noexcept {
  const Setting* const setting = setting_for(host, name);
  return setting != nullptr ? setting->text.c_str() : "";
}

void print_warning(const weft_host* host, const char* message) noexcept { warn(plugin_of(host).name + ": " + message); }

void call_with_environment(const weft_host* host, void (*call)(void*), void* argument) noexcept {
  const ShownEnvironment environment(plugin_of(host));
  call(argument);
}

void keep_explanation(const weft_host* /*host*/, const char* message) noexcept { explanation = message; }

const void* find_table(const weft_host* /*host*/, const char* name) noexcept {
  const std::string_view wanted = name;
  if (wanted == WEFT_ACTIVE_SERVICES) return &active_services;
  if (wanted == WEFT_HEAP_SERVICES) return &heap_services;
  if (wanted == WEFT_REMOTE_MEMORY_SERVICES) return &remote_memory_services;
  if (wanted == WEFT_DATATYPE_SERVICES) return &datatype_services;
  if (wanted == WEFT_SHARING_SERVICES) return &sharing_services;
  if (wanted == WEFT_TEAM_SERVICES) return &team_services;
  return nullptr;
}

}  // namespace

const Setting& value_of(const Setting& declared) {
  const Setting* const registered = find_setting(declared.name);
  const bool chosen =
      registered != nullptr && registered->origin != declared.origin && registered->type == declared.type;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a declared setting lasts as long as its plugin
  return chosen ? *registered : declared;
}

Services::Services(const Plugin& plugin)
    : weft_host{sizeof(weft_host), read_number,          read_text, print_warning, keep_explanation,
                find_table,        call_with_environment},
      plugin(&plugin) {}

std::string take_plugin_explanation() {
  return explanation.empty() ? "it gave no reason" : std::exchange(explanation, {});
}

}  // namespace weft
