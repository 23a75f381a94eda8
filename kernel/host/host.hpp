// The plugin host: chooses a plugin of a kind, loads it and gives it its services.
#pragma once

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

// Takes what a plugin last passed to explain_failure on this thread.
std::string take_plugin_explanation();

}  // namespace weft
