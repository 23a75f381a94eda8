#include "kernel/memory/whereabouts.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/datatype/pass.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/host.hpp"
#include "kernel/memory/library_watch.hpp"
#include "schemas/memory.h"

namespace weft {
namespace {

static_assert(static_cast<int>(MemoryKind::device) == WEFT_CUDA_MEMORY);
static_assert(static_cast<int>(MemoryKind::managed) == WEFT_MANAGED_MEMORY);

constinit std::atomic<bool> given_up = false;

// The plugins that this machine has the devices for, best first.
const std::vector<const Plugin*>& candidates() {
  static const auto& found = *[] {
    auto* plugins = new std::vector<const Plugin*>;
    if (!load_settings() || !settings().device_buffers) return plugins;
    for (const Plugin& plugin : installed_plugins()) {
      if (plugin.kind == "memory" && !plugin.driver.empty() && obstacle(plugin).empty()) plugins->push_back(&plugin);
    }
    return plugins;
  }();
  return found;
}

LibraryWatch& watch() {
  static auto& watch = *new LibraryWatch(plain_types.alarm_word);
  return watch;
}

bool has_driver(const Plugin* plugin) { return is_library_loaded(plugin->driver); }

void load_for_driver() {
  std::string reasons;
  for (const Plugin* plugin : candidates()) {
    if (!has_driver(plugin)) continue;
    if (Result<const void*> calls = load_plugin(*plugin)) {
      memory_plugin = static_cast<const weft_memory_calls*>(*calls);
      return;
    }
    reasons += fmt::format("; the memory plugin {} failed: {}", title(*plugin), last_failure());
  }
  if (reasons.empty()) return;  // another thread has just unloaded it
  if (!given_up.exchange(true)) warn("buffers on a device cannot be used" + reasons);
  watch().end();
}

}  // namespace

constinit std::atomic<const weft_memory_calls*> memory_plugin = nullptr;

void watch_for_drivers() {
  if (!candidates().empty()) watch();
}

bool notice_driver() {
  if (devices_present()) return true;
  if (!devices_suspected()) return false;
  if (watch().finds([] { return std::ranges::any_of(candidates(), has_driver); })) load_for_driver();
  return devices_present();
}

MemoryKind kind_at(const void* address) {
  return devices_present() ? static_cast<MemoryKind>(memory_plugin.load()->kind_at(address)) : MemoryKind::host;
}

MemoryKind locate(const void* address) { return notice_driver() ? kind_at(address) : MemoryKind::host; }

Result<MemoryKind> locate(const void* address, Count count, const Datatype& type) {
  if (count == 0 || type.size() == 0) return MemoryKind::host;
  const Address lowest = address_of(address) + type.true_lower_bound();
  const MemoryKind kind = locate(pointer_to(lowest));
  if (type.contiguous(1) || !devices_present()) return kind;
  const MemoryKind last = kind_at(pointer_to(lowest + type.true_extent() - 1));
  if ((kind == MemoryKind::host) == (last == MemoryKind::host)) return kind == last ? kind : MemoryKind::managed;
  return fail(MPI_ERR_BUFFER, "the datatype reaches into both host and device memory; use one buffer for each");
}

bool supports_memory_kind(std::string_view kind) {
  const auto serves = [&](const Plugin* plugin) { return std::ranges::count(plugin->memory_kinds, kind) > 0; };
  if (std::ranges::none_of(candidates(), serves)) return false;
  notice_driver();
  return !given_up;
}

std::string device_memory_kinds() {
  std::string kinds;
  for (const Plugin* plugin : candidates()) {
    for (const std::string& kind : plugin->memory_kinds) {
      const bool is_new = (kinds + ",").find("," + kind + ",") == std::string::npos;
      if (is_new && kind.find(':') == std::string::npos && !given_up) kinds += "," + kind;
    }
  }
  return kinds;
}

}  // namespace weft
