// Services is the table of host services that one plugin is given.
#pragma once

#include "kernel/host/plugin.hpp"
#include "schemas/plugin.h"

namespace weft {

struct Services : weft_host {
  explicit Services(const Plugin& plugin);

  const Plugin* plugin;
};

// What the user chose for a setting that a plugin declares, or else that version's own default. A version that was
// installed after the job began may declare settings that the registry has never heard of.
const Setting& value_of(const Setting& declared);

}  // namespace weft
