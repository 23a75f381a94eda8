// Chooses which of this host's IP addresses to offer to peers.
#pragma once

#include <string_view>
#include <vector>

#include "plugins/transport/tcp/address.hpp"

namespace weft::tcp {

struct Interface {
  std::string name;
  Ip ip;
};

// Those that are up, IPv4 first. Link-local IPv6 is left out, as its addresses mean nothing on another host.
std::vector<Interface> list_interfaces();

// `include` and `exclude` are lists of name patterns and networks. Throws std::runtime_error if none is left.
std::vector<Ip> choose_ips(std::vector<Interface> interfaces, std::string_view include, std::string_view exclude,
                           bool one_machine);

}  // namespace weft::tcp
