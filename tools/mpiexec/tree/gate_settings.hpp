// GateSettings say how agents reach each other.
#pragma once

#include <string>
#include <string_view>

#include "tools/mpiexec/event_loop.hpp"

namespace weft::launch {

struct GateSettings {
  static constexpr const char* interface_variable = "MPIEXEC_IFACE";
  static constexpr const char* ports_variable = "MPIEXEC_PORT_RANGE";

  static GateSettings from_environment();
  // From FIRST:LAST. `what` names it in the error.
  void set_ports(const std::string& text, std::string_view what);

  std::string interface;  // the only one to listen on; empty for all
  int first_port = 0;     // 0 lets the system choose
  int last_port = 0;
  Seconds patience{30};  // a host that has been silent for so long is dead
};

}  // namespace weft::launch
