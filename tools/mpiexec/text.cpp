#include "tools/mpiexec/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "ipc/descriptor.hpp"
#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> fields;
  for (std::size_t start = 0; start <= text.size(); start += fields.back().size() + 1) {
    fields.emplace_back(text.substr(start, text.find(separator, start) - start));
  }
  return fields;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return lower;
}

int parse_count(std::string_view text, std::string_view what) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < 1) {
    reject_usage("{} needs a whole number of at least 1, not \"{}\"", what, text);
  }
  return count;
}

std::string read_system_file(const std::string& path) {
  const ipc::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 8192> text;
  const ssize_t length = file ? read(file.get(), text.data(), text.size()) : 0;
  return {text.begin(), text.begin() + std::max<ssize_t>(length, 0)};
}

}  // namespace weft::launch
