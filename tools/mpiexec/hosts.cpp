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

bool is_this_host(const std::string& name) {
  const std::string self = lower_case(host_name());
  return name == "localhost" || name == "127.0.0.1" || name == self || self.starts_with(name + ".") ||
         name.starts_with(self + ".");
}

// "HOST slots=N # comment" becomes "HOST:N".
std::string entry_of(std::string line) {
  line.resize(std::min(line.find('#'), line.size()));
  std::ranges::replace_if(line, [](unsigned char letter) { return std::isspace(letter); }, ' ');
  std::string entry;
  for (const std::string& word : split(line, ' ')) {
    if (entry.empty()) {
      entry = word;
    } else if (word.starts_with("slots=")) {
      entry += ":" + word.substr(word.find('=') + 1);
    }
  }
  return entry;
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
  for (char line[LINE_MAX]; std::fgets(line, sizeof line, file.get());) {
    if (const std::string entry = entry_of(line); !entry.empty()) list += (list.empty() ? "" : ",") + entry;
  }
  if (list.empty()) reject_usage("the host file \"{}\" names no host", path);
  return parse_host_list(list);
}

}  // namespace weft::launch
