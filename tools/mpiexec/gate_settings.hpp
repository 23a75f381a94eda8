// GateSettings say how agents reach each other.
#pragma once

#include <string>

#include "tools/mpiexec/event_loop.hpp"

namespace weft::launch {

struct GateSettings {
  std::string interface;  // the only one to listen on; empty for all
  int first_port = 0;     // 0 lets the system choose
  int last_port = 0;
  Seconds patience{30};  // a host that has been silent for so long is dead
};

}  // namespace weft::launch
