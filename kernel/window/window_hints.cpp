#include "kernel/window/window_hints.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace weft {
namespace {

bool is_flag(std::string_view value) { return value == "true" || value == "false"; }
bool is_number(std::string_view value) {
  return !value.empty() && value.find_first_not_of("0123456789") == std::string_view::npos;
}
bool is_operations(std::string_view value) { return value == "same_op" || value == "same_op_no_op"; }

bool is_ordering(std::string_view value) {
  if (value == "none") return true;
  constexpr std::array orders{"rar", "raw", "war", "waw"};
  for (; std::ranges::count(orders, value.substr(0, 3)) > 0; value.remove_prefix(4)) {
    if (value.size() == 3) return true;
    if (value[3] != ',') break;
  }
  return false;
}

struct Hint {
  const char* key;
  const char* initial;  // null if it is reported only when it was given
  bool (*makes_sense)(std::string_view value);
  bool fixed;  // once the window exists
};

constexpr Hint hints[] = {
    {"no_locks", "false", is_flag, false},
    {"accumulate_ordering", "rar,raw,war,waw", is_ordering, false},
    {"accumulate_ops", "same_op_no_op", is_operations, false},
    {"mpi_accumulate_granularity", "0", is_number, false},
    {"same_size", "false", is_flag, true},
    {"same_disp_unit", "false", is_flag, true},
    {"alloc_shared_noncontig", "false", is_flag, true},
    {"mpi_minimum_memory_alignment", nullptr, is_number, true},
};

void take(Info& kept, const Info& given, const Hint& hint) {
  const std::optional<std::string> value = given.get(hint.key);
  if (value && hint.makes_sense(*value)) kept.set(hint.key, *value);
}

}  // namespace

void take_first_window_hints(Info& kept, const Info& given) {
  for (const Hint& hint : hints) {
    if (hint.initial != nullptr) kept.set(hint.key, hint.initial);
    take(kept, given, hint);
  }
}

void take_window_hints(Info& kept, const Info& given) {
  for (const Hint& hint : hints) {
    if (!hint.fixed) take(kept, given, hint);
  }
}

}  // namespace weft
