// JSON answers are built as toml++ tables, which that library can also write as JSON.
#pragma once

#include <toml++/toml.h>

#include <iostream>

namespace weft::tools {

inline void print_json(const toml::table& answer) {
  using enum toml::format_flags;
  std::cout << toml::json_formatter(answer, indentation | allow_unicode_strings | relaxed_float_precision) << '\n';
}

}  // namespace weft::tools
