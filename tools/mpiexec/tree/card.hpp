// Card says where an agent listens and how to know it. It holds nothing secret, so it may go through PMI or stand on a
// command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/mpiexec/tree/key.hpp"

namespace weft::launch {

struct Card {
  static constexpr std::size_t most_addresses = 12;

  // Under 700 letters, digits and ".:,/", such as "5f…e1/40123/10.0.0.1,fd00::1".
  std::string text() const;
  static std::optional<Card> parse(std::string_view text);

  Key key{};  // public
  std::uint16_t port = 0;
  std::vector<std::string> addresses;  // numeric, best first
};

}  // namespace weft::launch
