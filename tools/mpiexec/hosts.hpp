// Reads lists of hosts, all of which must be this one. No name is resolved.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::launch {

std::string host_name();

// The slots that "localhost:4" or "localhost,localhost" gives. A single bare name gives no number.
std::optional<int> parse_host_list(std::string_view list);
// The same for a file with a line "HOST", "HOST:N" or "HOST slots=N" for each entry.
std::optional<int> parse_host_file(const std::string& path);

}  // namespace weft::launch
