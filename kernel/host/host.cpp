#include "kernel/host/host.hpp"

#include <dlfcn.h>

#include <forward_list>
#include <mutex>

#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/control/words.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/services.hpp"

namespace weft {
namespace {

// One attempt to load a plugin. A failed one is kept too, so that no entry is called twice.
struct Attempt {
  Services services;
  const void* calls = nullptr;
  std::string failure;
};

void start(Attempt& attempt) {
  const Plugin& plugin = *attempt.services.plugin;
  const std::string symbol = fmt::format("weft_{}_v{}", plugin.kind, WEFT_PLUGIN_ABI_VERSION);
  void* const library = dlopen(plugin.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr;
  if (entry == nullptr) {
    attempt.failure = fmt::format("its library cannot be loaded: {}", dlerror());
    return;
  }
  attempt.calls = reinterpret_cast<weft_plugin_entry*>(entry)(&attempt.services);
  if (attempt.calls == nullptr) attempt.failure = "it declined to start: " + take_plugin_explanation();
}

std::string title(const Plugin& plugin) {
  return plugin.version.empty() ? plugin.name : plugin.name + "@" + plugin.version;
}

class Loader {
 public:
  const Attempt& load(const Plugin& plugin) {
    const std::scoped_lock lock(mutex_);
    for (const Attempt& attempt : attempts_) {
      if (attempt.services.plugin == &plugin) return attempt;
    }
    start(attempts_.emplace_front(Attempt{Services(plugin)}));
    return attempts_.front();
  }

 private:
  std::mutex mutex_;
  std::forward_list<Attempt> attempts_;
};

// "classic@1.2" is met by versions 1.2 and 1.2.7, but not by 1.20.
bool meets(const Plugin& plugin, std::string_view name, std::string_view version) {
  return (name.empty() || plugin.name == name) &&
         (version.empty() || (plugin.version + ".").starts_with(std::string(version) + "."));
}

Error none_installed(std::string_view kind, std::string_view request, std::string_view name) {
  std::vector<std::string_view> names;
  std::string titles;
  for (const Plugin& plugin : installed_plugins()) {
    if (plugin.kind != kind) continue;
    names.emplace_back(plugin.name);
    titles += (titles.empty() ? "" : ", ") + title(plugin);
  }
  if (names.empty()) {
    return fail(MPI_ERR_OTHER, "there is no {} plugin in {}. Install one, or name its folder in WEFT_PLUGIN_PATH", kind,
                plugin_folders("").back());
  }
  const std::string_view nearest = nearest_word(name, names);
  return fail(
      MPI_ERR_OTHER, "the {} plugin \"{}\" is not installed. {}", kind, request,
      nearest.empty() || nearest == name ? "Installed: " + titles : fmt::format("Did you mean \"{}\"?", nearest));
}

}  // namespace

Result<LoadedPlugin> open_plugin(std::string_view kind, std::string_view request) {
  static auto& loader = *new Loader;
  WEFT_TRY(load_settings());
  const std::size_t at = request.find('@');
  const std::string name = lower_case(trimmed(request.substr(0, at)));
  const std::string_view version = at == std::string_view::npos ? "" : trimmed(request.substr(at + 1));

  std::string reasons;
  std::string surprises;  // what the descriptors, and so `weft info`, could not foretell
  for (const Plugin& plugin : installed_plugins()) {
    // A damaged descriptor may leave the kind unknown.
    if ((plugin.kind != kind && !plugin.kind.empty()) || !meets(plugin, name, version)) continue;
    std::string reason = obstacle(plugin);
    if (reason.empty()) {
      const Attempt& attempt = loader.load(plugin);
      if (attempt.calls != nullptr) {
        if (!surprises.empty()) warn_for_job(fmt::format("using the {} plugin {}{}", kind, title(plugin), surprises));
        return LoadedPlugin{&plugin, attempt.calls};
      }
      reason = attempt.failure;
      surprises += fmt::format("; skipped {}: {}", title(plugin), reason);
    }
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", title(plugin), reason);
  }
  if (reasons.empty()) return none_installed(kind, request, name);
  if (request.empty()) return fail(MPI_ERR_OTHER, "no {} plugin is usable: {}", kind, reasons);
  return fail(MPI_ERR_OTHER, "cannot use the {} plugin {}", kind, reasons);
}

}  // namespace weft
