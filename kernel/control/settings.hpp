// Settings holds the values of the kernel's settings as plain members: settings().reproducible is one load.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "kernel/control/setting_list.hpp"
#include "kernel/error/result.hpp"

namespace weft {

constexpr std::int64_t kibibyte = 1024;
constexpr std::int64_t mebibyte = 1024 * kibibyte;
constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

struct Settings {
  using flag = bool;
  using integer = std::int64_t;
  using size = std::int64_t;
  using text = std::string_view;

#define WEFT_MEMBER(type, name, initial, least, most, help) type name = initial;
  WEFT_KERNEL_SETTINGS(WEFT_MEMBER)
#undef WEFT_MEMBER
};

// An executable that names this gets a private copy from the linker, so tests and tools use setting_registry.hpp.
extern constinit Settings current_settings;

// The defaults until load_settings has succeeded, and constant from then on.
inline const Settings& settings() { return current_settings; }

// Reads the settings files and the environment, and fixes the values for good. Init calls it before it reads a
// setting or opens a plugin. Later calls give the same answer.
Result<> load_settings();

}  // namespace weft
