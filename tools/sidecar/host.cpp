#include "tools/sidecar/host.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <stdexcept>
#include <utility>

namespace weft::sidecar {
namespace {

thread_local std::string explanation;

std::string take_string(const char*& orders) {
  std::string taken = orders;
  orders += taken.size() + 1;
  return taken;
}

}  // namespace

const Host::Setting& Host::setting(const weft_host* host, const std::string& name) {
  static const Setting none;
  const auto& self = *static_cast<const Host*>(host);
  for (const std::string& full_name : {self.name_ + "_" + name, name}) {
    if (const auto found = self.settings_.find(full_name); found != self.settings_.end()) return found->second;
  }
  return none;
}

Host::Host(const char* orders, const std::string& kind)
    : weft_host{
          .size = sizeof(weft_host),
          .setting_number = [](const weft_host* host, const char* name) { return setting(host, name).number; },
          .setting_text = [](const weft_host* host, const char* name) { return setting(host, name).text.c_str(); },
          .warn =
              [](const weft_host* host, const char* message) {
                std::fprintf(stderr, "weft: warning: %s: %s\n", static_cast<const Host*>(host)->name_.c_str(), message);
              },
          .explain_failure = [](const weft_host* /*host*/, const char* message) { explanation = message; },
          .services = [](const weft_host* /*host*/, const char* /*name*/) -> const void* { return nullptr; },
          .with_environment = [](const weft_host* /*host*/, void (*call)(void*), void* argument) { call(argument); },
      } {
  const std::string path = take_string(orders);
  name_ = take_string(orders);
  while (*orders != '\0') {
    const std::string name = take_string(orders);
    settings_.emplace(name, Setting{std::stoll(take_string(orders)), take_string(orders)});
  }
  const std::string symbol = "weft_" + kind + "_v" + std::to_string(WEFT_PLUGIN_ABI_VERSION);
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr;
  if (entry == nullptr) throw std::runtime_error(std::string("its library cannot be loaded: ") + dlerror());
  calls_ = reinterpret_cast<weft_plugin_entry*>(entry)(this);
  if (calls_ == nullptr) throw std::runtime_error("it declined to start: " + take_explanation());
}

std::string Host::take_explanation() {
  return explanation.empty() ? "it gave no reason" : std::exchange(explanation, {});
}

weft_transport* Host::open(const weft_transport_setup& setup) const {
  weft_transport* const transport = calls<weft_transport_calls>().open(&setup);
  if (transport == nullptr) throw std::runtime_error(take_explanation());
  return transport;
}

}  // namespace weft::sidecar
