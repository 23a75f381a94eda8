// The environment that a plugin's libraries see: the process's own, and the variables that its descriptor adds.
#pragma once

#include <mutex>
#include <vector>

#include "kernel/host/plugin.hpp"

namespace weft {

// Ends in a null, and points into `plugin` and the process's own strings.
std::vector<char*> environment_for(const Plugin& plugin);

// While it lives, `environ` is a private copy with the plugin's variables. It does nothing for a plugin with none.
class ShownEnvironment {
 public:
  explicit ShownEnvironment(const Plugin& plugin);
  ShownEnvironment(const ShownEnvironment&) = delete;
  ~ShownEnvironment();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  char** original_ = nullptr;
  char** shown_ = nullptr;
  std::vector<char*> entries_;  // of the original
};

}  // namespace weft
