// Card says where an agent listens and how to know it. It holds nothing secret, so it may go through PMI or a port name.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::launch {

using Key = std::array<std::uint8_t, 32>;

// An agent's pair of keys. Whoever has the seed has the identity.
struct Identity {
  // A new one.
  Identity();
  explicit Identity(const Key& seed);

  Key seed;
  Key public_key;
  Key secret_key;
};

struct Card {
  static constexpr std::size_t most_addresses = 12;

  // Under 700 letters, digits and ".:,/", such as "5f…e1/40123/10.0.0.1,fd00::1".
  std::string text() const;
  static std::optional<Card> parse(std::string_view text);

  Key key{};
  std::uint16_t port = 0;
  std::vector<std::string> addresses;  // numeric, best first
};

std::string to_hex(const Key& key);
std::optional<Key> key_from_hex(std::string_view text);

}  // namespace weft::launch
