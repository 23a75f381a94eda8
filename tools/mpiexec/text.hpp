// The few ways in which mpiexec takes text apart.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schemas/spelling.hpp"

namespace weft::launch {

std::vector<std::string> split(std::string_view text, char separator);
// The parts between runs of white space.
std::vector<std::string> words_of(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
// "rank 3 and 2 more"
std::string and_others(const std::string& first, std::size_t count);
// A whole number. `what` names it in the error.
int parse_count(std::string_view text, std::string_view what, int least = 1);
// The first of these environment variables that is not empty, or nothing.
std::string first_variable(std::initializer_list<const char*> names);

}  // namespace weft::launch
