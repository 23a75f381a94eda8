// Setting is the declaration of one setting, the kernel's or a plugin's, with its present value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernel/error/result.hpp"

namespace weft {

enum class SettingType { text, flag, integer, size };

struct Setting {
  std::string name;
  SettingType type = SettingType::text;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::string help;
  std::string owner;    // "kernel", or the plugin's name
  std::string initial;  // the default, as a user would write it

  std::int64_t number = 0;  // the value of a flag, an integer or a size
  std::string text;         // the value of any type, as a user would write it
  std::string origin = "default";

  // Takes a value in any spelling that docs/settings.md allows. A failure changes nothing.
  Result<> assign(std::string_view spelling);
};

std::string_view type_name(SettingType type);
// "4M" for a size, "true" for a flag.
std::string spell(SettingType type, std::int64_t number);

}  // namespace weft
