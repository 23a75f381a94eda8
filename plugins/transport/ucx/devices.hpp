// The network devices that UCX can drive on this machine.
#pragma once

#include <vector>

#include "plugins/transport/fabric/cards.hpp"

namespace weft::ucx {

struct Devices {
  std::vector<fabric::Card> cards;
  std::vector<fabric::Card> interfaces;  // those that it reaches through TCP, but for loopback
  bool have_atomics = false;             // all of them, in both widths
};

Devices list_devices();

}  // namespace weft::ucx
