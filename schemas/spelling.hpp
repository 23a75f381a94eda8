// The spellings of a setting's name, on which the launcher and the ranks must agree.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace weft {

constexpr std::string_view variable_prefix = "WEFT_";

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

// Not tolower: the program may have chosen a locale, such as Turkish, in which "I" is not the capital of "i".
inline std::string with_letters_moved(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= from && letter <= from + ('z' - 'a')) letter = static_cast<char>(letter - from + to);
  }
  return result;
}

inline std::string lower_case(std::string_view text) { return with_letters_moved(text, 'A', 'a'); }
inline std::string upper_case(std::string_view text) { return with_letters_moved(text, 'a', 'A'); }

// "direct_copy_threshold" for "Direct-Copy-Threshold" or "WEFT_DIRECT_COPY_THRESHOLD".
inline std::string setting_name(std::string_view spelling) {
  std::string name = upper_case(trimmed(spelling));
  std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == '.' || letter == ' '; }, '_');
  return lower_case(std::string_view(name).substr(name.starts_with(variable_prefix) ? variable_prefix.size() : 0));
}

inline std::string setting_variable(std::string_view name) { return std::string(variable_prefix) + upper_case(name); }

}  // namespace weft
