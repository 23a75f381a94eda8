#include "kernel/control/setting.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "kernel/control/words.hpp"

namespace weft {
namespace {

constexpr std::string_view unit_letters = "KMGT";
constexpr int bits_per_unit = 10;

// Environment files, such as Docker's, pass their quotes on.
std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? trimmed(text.substr(1, text.size() - 2)) : text;
}

std::optional<std::int64_t> parse_flag(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"false", "true", "no", "yes", "off", "on", "0", "1"};
  const auto* const found = std::ranges::find(words, lower_case(text));
  if (found == words.end()) return std::nullopt;
  return (found - words.begin()) % 2;
}

std::optional<int> unit_bits(std::string_view suffix) {
  const std::string unit = upper_case(suffix);
  if (unit.empty() || unit == "B") return 0;
  const std::size_t index = unit_letters.find(unit[0]);
  const std::string_view rest = std::string_view(unit).substr(1);
  if (index == std::string_view::npos || !(rest.empty() || rest == "B" || rest == "I" || rest == "IB")) {
    return std::nullopt;
  }
  return static_cast<int>(index + 1) * bits_per_unit;
}

std::optional<std::int64_t> parse_number(std::string_view text, bool takes_unit) {
  if (text.starts_with('+')) text.remove_prefix(1);
  long double value = 0;  // holds every 64-bit integer exactly
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{}) return std::nullopt;
  const std::string_view suffix = trimmed({end, text.end()});
  const std::optional<int> bits = takes_unit || suffix.empty() ? unit_bits(suffix) : std::nullopt;
  if (!bits) return std::nullopt;
  // "1.000" is one to some and a thousand to others, while "1.5M" is plain.
  if (*bits == 0 && (text.find('.') != std::string_view::npos || value != std::floor(value))) return std::nullopt;
  value = std::floor(std::ldexp(value, *bits));
  if (!(value >= -0x1p63L && value < 0x1p63L)) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

std::string_view expectation(SettingType type) {
  if (type == SettingType::flag) return "true or false";
  return type == SettingType::size ? "a size such as 4096, 64K or 4MiB" : "a whole number";
}

}  // namespace

Result<> Setting::assign(std::string_view spelling) {
  spelling = unquoted(trimmed(spelling));
  if (type == SettingType::text) {
    text = spelling;
    return {};
  }
  const auto value =
      type == SettingType::flag ? parse_flag(spelling) : parse_number(spelling, type == SettingType::size);
  if (!value) return fail(MPI_ERR_ARG, "{} must be {}, not \"{}\"", name, expectation(type), spelling);
  if (type != SettingType::flag) {
    if (*value < least) return fail(MPI_ERR_ARG, "{} must be at least {}, not {}", name, spell(type, least), spelling);
    if (*value > most) return fail(MPI_ERR_ARG, "{} must be at most {}, not {}", name, spell(type, most), spelling);
  }
  number = *value;
  text = spell(type, number);
  return {};
}

std::string_view type_name(SettingType type) {
  constexpr std::array<std::string_view, 4> names{"text", "flag", "integer", "size"};
  return names[static_cast<std::size_t>(type)];
}

std::string spell(SettingType type, std::int64_t number) {
  if (type == SettingType::flag) return number != 0 ? "true" : "false";
  constexpr std::int64_t step = 1 << bits_per_unit;
  std::string unit;
  for (const char letter : unit_letters) {
    if (type != SettingType::size || number == 0 || number % step != 0) break;
    number /= step;
    unit = letter;
  }
  return std::to_string(number) + unit;
}

}  // namespace weft
