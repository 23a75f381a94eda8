// The handling of words that people type: lists, and slips of the finger.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/spelling.hpp"

namespace weft {

// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// The candidate that `word` is most likely a slip for. Empty if none is close.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace weft
