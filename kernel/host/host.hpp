// The plugin host: chooses a plugin of a kind, loads it and gives it its services.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "kernel/error/result.hpp"
#include "kernel/host/plugin.hpp"

namespace weft {

// Neither is ever freed.
struct LoadedPlugin {
  const Plugin* plugin;
  const void* calls;  // the table that the kind's header in schemas/ defines
};

// Loads the plugin that `request` names as NAME[@VERSION], or else fails and says why. An empty request takes the
// best one of the kind that works. A plugin is loaded once, however often it is opened.
//   open_plugin("collective", settings().collective)
Result<LoadedPlugin> open_plugin(std::string_view kind, std::string_view request);

// Its two halves. The first goes through the plugins that meet the request, best first, until one to which there is no
// `objection` can `start`. The second gives the plugin's calls, or the reason alone; `plugin` must never be freed.
Result<> choose_plugin(std::string_view kind, std::string_view request, std::span<const Plugin> catalogue,
                       const std::function<std::string(const Plugin&)>& objection,
                       const std::function<Result<>(const Plugin&)>& start);
Result<const void*> load_plugin(const Plugin& plugin);

// Takes what a plugin last passed to explain_failure on this thread.
std::string take_plugin_explanation();

}  // namespace weft
