// Services is the table of host services that one plugin is given.
#pragma once

#include "kernel/host/plugin.hpp"
#include "schemas/plugin.h"

namespace weft {

struct Services : weft_host {
  explicit Services(const Plugin& plugin);

  const Plugin* plugin;
};

}  // namespace weft
