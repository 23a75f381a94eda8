// Where users give settings their values: the settings files and the environment.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel/error/result.hpp"
#include "schemas/spelling.hpp"

namespace weft {

struct Assignment {
  std::string name;
  std::string value;
  std::string origin;  // FILE:LINE, or the variable
};

// Empty if the user has no home.
std::string user_settings_folder();
// What `weft tune` writes, there or in the site's folder.
constexpr std::string_view tuned_file_name = "tuned.toml";

// All that this process was given, weakest first.
Result<std::vector<Assignment>> read_assignments();

// Those of one TOML text. A key in a table is named TABLE_KEY.
Result<std::vector<Assignment>> parse_settings_file(std::string_view contents, const std::string& path);

}  // namespace weft
