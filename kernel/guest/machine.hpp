// Machine tells which processes can reach each other without a network, whichever jobs they belong to.
#pragma once

#include <cstdint>

namespace weft {

struct Machine {
  // Alike for those that share a running system and a network namespace, and so the loopback interface.
  std::uint64_t network;
  // Alike for those that also share a user, a host name and process ids, and so abstract sockets and memory.
  std::uint64_t memory;
};

const Machine& this_machine();

}  // namespace weft
