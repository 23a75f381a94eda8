// The rank's side of a swap of collective plugins, and what it reports of them. The service thread does all of it.
#pragma once

#include <string>
#include <vector>

#include "kernel/error/result.hpp"
#include "schemas/agent.pb-c.h"

namespace weft {

// What carrying out one order has found, for its outcome.
struct Findings {
  std::vector<std::string> choices;
  bool of_collectives = false;
  std::vector<Weft__Agent__Tally> tallies;
};

bool concerns_collectives(const Weft__Agent__Order& order);
Result<> steer_collectives(const Weft__Agent__Order& order, Findings& findings);

// Its texts last as long as the process.
Weft__Agent__Collectives describe_collectives();

}  // namespace weft
