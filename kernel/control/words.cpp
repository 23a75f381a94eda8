#include "kernel/control/words.hpp"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == right[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return pieces;
}

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
  // One slip in three letters, and two for a swapped pair in a short word.
  std::size_t allowed = std::max<std::size_t>(2, word.size() / 3);
  std::string_view nearest;
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance > allowed) continue;
    nearest = candidate;
    allowed = distance;
  }
  return nearest;
}

}  // namespace weft
