#include "tools/mpiexec/tree/card.hpp"

#include <fmt/core.h>
#include <sodium.h>

#include <algorithm>
#include <charconv>

#include "tools/mpiexec/text.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {

std::string Card::text() const {
  std::array<char, 2 * sizeof key + 1> digits{};
  sodium_bin2hex(digits.data(), digits.size(), key.data(), key.size());
  return fmt::format("{}/{}/{}", digits.data(), port, join(addresses, ","));
}

std::optional<Card> Card::parse(std::string_view text) {
  const std::vector<std::string> fields = split(text, '/');
  Card card;
  if (fields.size() != 3 || fields[0].size() != 2 * sizeof key) return std::nullopt;
  const std::string_view port = fields[1];
  card.addresses = split(fields[2], ',');
  const bool valid =
      sodium_hex2bin(card.key.data(), sizeof key, fields[0].data(), fields[0].size(), nullptr, nullptr, nullptr) == 0 &&
      std::from_chars(port.begin(), port.end(), card.port).ptr == port.end() && card.port != 0 &&
      std::ranges::all_of(card.addresses, is_numeric_address);
  return valid ? std::optional(std::move(card)) : std::nullopt;
}

}  // namespace weft::launch
