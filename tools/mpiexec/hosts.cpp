#include "tools/mpiexec/hosts.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <memory>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr std::size_t longest_host_file = 16 << 20;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

bool is_this_host(const std::string& name) {
  const std::string self = lower_case(host_name());
  return name == "localhost" || name == "127.0.0.1" || name == self || self.starts_with(name + ".") ||
         name.starts_with(self + ".");
}

// "HOST slots=N # comment" becomes "HOST:N", however it is spaced.
std::string entry_of(std::string line) {
  line.resize(std::min(line.find('#'), line.size()));
  std::ranges::replace_if(
      line, [](unsigned char letter) { return std::isspace(letter) || letter == '=' || letter == ':'; }, ' ');
  std::vector<std::string> words = split(lower_case(line), ' ');
  std::erase(words, "");
  if (words.size() < 2) return words.empty() ? "" : words[0];
  const auto slots = std::ranges::find(words, "slots");
  if (slots != words.end()) return words[0] + ":" + (slots + 1 == words.end() ? "" : slots[1]);
  return std::isalpha(static_cast<unsigned char>(words[1][0])) ? words[0] : words[0] + ":" + words[1];
}

}  // namespace

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::optional<int> parse_host_list(std::string_view list) {
  long slots = 0;
  for (const std::string& entry : split(list, ',')) {
    const std::size_t colon = entry.find(':');
    const std::string name = entry.substr(0, colon);
    if (!is_this_host(lower_case(name))) {
      reject_usage("cannot start ranks on \"{}\": this mpiexec runs jobs on its own host only ({} or localhost)", name,
                   host_name());
    }
    slots += colon == std::string::npos ? 1 : parse_count(entry.substr(colon + 1), "a host's count of slots");
  }
  if (list.find_first_of(",:") == std::string_view::npos) return std::nullopt;
  return std::min<long>(slots, INT_MAX);
}

std::optional<int> parse_host_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) reject_usage("cannot read the host file \"{}\": {}", path, std::strerror(errno));
  std::string list;
  std::string text;
  for (int letter = 0; (letter = std::getc(file.get())) != EOF;) {
    if (text.size() == longest_host_file) reject_usage("the host file \"{}\" is over 16 MiB long", path);
    text += letter == '\r' ? '\n' : static_cast<char>(letter);
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  for (const std::string& line : split(text, '\n')) {
    if (const std::string entry = entry_of(line); !entry.empty()) list += (list.empty() ? "" : ",") + entry;
  }
  if (list.empty()) reject_usage("the host file \"{}\" names no host", path);
  return parse_host_list(list);
}

}  // namespace weft::launch
