// Host loads the plugin that the rank has ordered, and gives it the same services as the rank would.
#pragma once

#include <map>
#include <string>

#include "schemas/transport.h"

namespace weft::sidecar {

// Its calls throw std::runtime_error with the reason to tell the rank.
class Host : weft_host {
 public:
  // `orders` is as in ipc::SidecarSegment.
  Host(const char* orders, const std::string& kind);
  Host(const Host&) = delete;

  // The table that the kind's header in schemas/ defines.
  template <class Calls>
  const Calls& calls() const {
    return *static_cast<const Calls*>(calls_);
  }
  // Takes what the plugin last passed to explain_failure on this thread.
  static std::string take_explanation();
  weft_transport* open(const weft_transport_setup& setup) const;

 private:
  struct Setting {
    std::int64_t number = 0;
    std::string text;
  };

  static const Setting& setting(const weft_host* host, const std::string& name);

  std::string name_;
  std::map<std::string, Setting> settings_;
  const void* calls_ = nullptr;
};

}  // namespace weft::sidecar
