#include "kernel/host/library.hpp"

#include <dlfcn.h>

#include "kernel/diagnosis/doubts.hpp"
#include "kernel/host/environment.hpp"
#include "kernel/host/host.hpp"
#include "kernel/host/kept_files.hpp"

namespace weft {

Library::Library(const Plugin& plugin) : services_(plugin) {
  note_loading(plugin);
  const ShownEnvironment environment(plugin);
  const std::string symbol = fmt::format("weft_{}_v{}", plugin.kind, WEFT_PLUGIN_ABI_VERSION);
  handle_ = dlopen(kept_file(plugin.library).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = handle_ != nullptr ? dlsym(handle_, symbol.c_str()) : nullptr;
  if (entry == nullptr) {
    failure_ = fmt::format("its library cannot be loaded: {}", dlerror());
    return;
  }
  calls_ = reinterpret_cast<weft_plugin_entry*>(entry)(&services_);
  if (calls_ == nullptr) failure_ = "it declined to start: " + take_plugin_explanation();
}

bool Library::is_at(const std::string& path) const {
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr && handle == handle_;
}

Library::~Library() {
  if (handle_ != nullptr) dlclose(handle_);
}

}  // namespace weft
