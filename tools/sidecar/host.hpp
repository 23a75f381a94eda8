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
  explicit Host(const char* orders);
  Host(const Host&) = delete;

  const weft_transport_calls& calls() const { return *calls_; }
  weft_transport* open(const weft_transport_setup& setup) const;

 private:
  struct Setting {
    std::int64_t number = 0;
    std::string text;
  };

  static const Setting& setting(const weft_host* host, const std::string& name);

  std::string name_;
  std::map<std::string, Setting> settings_;
  const weft_transport_calls* calls_ = nullptr;
};

}  // namespace weft::sidecar
