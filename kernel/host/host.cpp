#include "kernel/host/host.hpp"

#include <forward_list>
#include <mutex>

#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/library.hpp"
#include "kernel/host/request.hpp"

namespace weft {
namespace {

class Loader {
 public:
  // One that failed is kept too, so that no entry is called twice.
  const Library& load(const Plugin& plugin) {
    const std::scoped_lock lock(mutex_);
    for (const Library& library : libraries_) {
      if (library.plugin().library == plugin.library) return library;
    }
    return libraries_.emplace_front(plugin);
  }

 private:
  std::mutex mutex_;
  std::forward_list<Library> libraries_;
};

}  // namespace

Result<LoadedPlugin> open_plugin(std::string_view kind, std::string_view request) {
  static auto& loader = *new Loader;
  WEFT_TRY(load_settings());
  PluginRequest wanted(kind, request);
  std::string surprises;  // what the descriptors, and so `weft info`, could not foretell
  for (const Plugin& plugin : installed_plugins()) {
    if (!wanted.is_met_by(plugin)) continue;
    std::string reason = obstacle(plugin);
    if (reason.empty()) {
      const Library& library = loader.load(plugin);
      if (library.calls() != nullptr) {
        if (!surprises.empty()) warn_for_job(fmt::format("using the {} plugin {}{}", kind, title(plugin), surprises));
        return LoadedPlugin{&plugin, library.calls()};
      }
      reason = library.failure();
      surprises += fmt::format("; skipped {}: {}", title(plugin), reason);
    }
    wanted.pass_over(plugin, reason);
  }
  return wanted.refusal(installed_plugins());
}

}  // namespace weft
