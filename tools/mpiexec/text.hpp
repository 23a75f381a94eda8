// The few ways in which mpiexec takes text apart.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weft::launch {

std::vector<std::string> split(std::string_view text, char separator);
std::string lower_case(std::string_view text);
// A whole number of at least 1. `what` names it in the error.
int parse_count(std::string_view text, std::string_view what);
// A small file of /proc or /sys; empty if it cannot be read.
std::string read_system_file(const std::string& path);

}  // namespace weft::launch
