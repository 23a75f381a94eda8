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

Result<const void*> load_plugin(const Plugin& plugin) {
  static auto& loader = *new Loader;
  const Library& library = loader.load(plugin);
  if (library.calls() == nullptr) return fail(MPI_ERR_OTHER, "{}", std::string_view(library.failure()));
  return library.calls();
}

Result<> choose_plugin(std::string_view kind, std::string_view request, std::span<const Plugin> catalogue,
                       const std::function<std::string(const Plugin&)>& objection,
                       const std::function<Result<>(const Plugin&)>& start) {
  PluginRequest wanted(kind, request);
  std::string surprises;  // what the descriptors, and so `weft info`, could not foretell
  for (const Plugin& plugin : catalogue) {
    if (!wanted.is_met_by(plugin)) continue;
    std::string reason = objection(plugin);
    if (reason.empty()) {
      if (start(plugin)) {
        if (!surprises.empty()) warn_for_job(fmt::format("using the {} plugin {}{}", kind, title(plugin), surprises));
        return {};
      }
      reason = last_failure();
      surprises += fmt::format("; skipped {}: {}", title(plugin), reason);
    }
    wanted.pass_over(plugin, reason);
  }
  return wanted.refusal(catalogue);
}

Result<LoadedPlugin> open_plugin(std::string_view kind, std::string_view request) {
  WEFT_TRY(load_settings());
  LoadedPlugin loaded{};
  WEFT_TRY(choose_plugin(kind, request, installed_plugins(), obstacle, [&](const Plugin& plugin) -> Result<> {
    loaded = {&plugin, WEFT_TRY(load_plugin(plugin))};
    return {};
  }));
  return loaded;
}

}  // namespace weft
