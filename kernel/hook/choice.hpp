// Which hooks a job runs: those that their descriptors call for, as far as the setting `hook` agrees, and those it
// names.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/error/result.hpp"
#include "kernel/host/plugin.hpp"

namespace weft {

struct HookChoice {
  enum class Reason : std::uint8_t { automatic, named, required };

  std::string request;  // NAME[@VERSION]
  Reason reason;
};

// Fails if the setting excludes a required hook, or names one that is not installed.
Result<std::vector<HookChoice>> choose_hooks(std::string_view setting, std::span<const Plugin> catalogue);

}  // namespace weft
