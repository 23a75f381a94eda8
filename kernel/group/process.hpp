// ProcessName names a process anywhere, whichever job started it.
#pragma once

#include <compare>
#include <cstdint>

#include "kernel/object/units.hpp"

namespace weft {

enum class JobId : std::uint64_t {};

struct ProcessName {
  JobId job;
  Rank rank;

  friend auto operator<=>(const ProcessName&, const ProcessName&) = default;
};

}  // namespace weft
