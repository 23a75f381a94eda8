// Ancestry is what this process's ancestors tell of how another launcher has started it.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>

namespace weft {

struct Ancestry {
  pid_t launcher = 0;      // the nearest that lacks the launcher's variables, as it has set them; 0 if out of sight
  bool only_heir = false;  // a nearer one is the rank already, and this process has inherited its environment
};

Ancestry trace_ancestry(std::span<const std::string> launcher_variables);

}  // namespace weft
