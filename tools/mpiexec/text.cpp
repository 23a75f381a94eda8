#include "tools/mpiexec/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> fields;
  for (std::size_t start = 0; start <= text.size(); start += fields.back().size() + 1) {
    fields.emplace_back(text.substr(start, text.find(separator, start) - start));
  }
  return fields;
}

std::vector<std::string> words_of(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](unsigned char letter) { return std::isspace(letter); }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string and_others(const std::string& first, std::size_t count) {
  return count == 1 ? first : fmt::format("{} and {} more", first, count - 1);
}

int parse_count(std::string_view text, std::string_view what, int least) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < least) {
    reject_usage("{} needs a whole number of at least {}, not \"{}\"", what, least, text);
  }
  return count;
}

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value && *value) return value;
  }
  return "";
}

}  // namespace weft::launch
