// Form tells the one entry point of a collective which of its three calls was made.
#pragma once

#include "kernel/object/info.hpp"

namespace weft {

struct Form {
  enum Mode { blocking, nonblocking, persistent };

  Mode mode;
  const Info* hints = nullptr;  // of the persistent form
};

}  // namespace weft
