// The handling of words that people type: spaces, case, lists and slips of the finger.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

// The candidate that `word` is most likely a slip for. Empty if none is close.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace weft
