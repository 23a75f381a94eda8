// Each node has a clock of its own. Comparing them with rank 0's at the start and at the end takes out both their
// offsets and their steady drift, so that no message seems to arrive before it has left.
#pragma once

#include <vector>

#include "ipc/clock.hpp"
#include "plugins/hook/trace/talk.hpp"

namespace weft::trace {

struct ClockReading {
  ipc::Nanoseconds time = 0;  // by the node's clock; 0 if it could not be read
  ipc::Nanoseconds lead = 0;  // over rank 0's
};

// Collective, but only rank 0 and the first rank of each node wait. Gives rank 0 a reading for each node.
std::vector<ClockReading> compare_clocks(const Talk& talk);

struct ClockCorrection {
  // Rank 0's time for one of this node's.
  ipc::Nanoseconds operator()(ipc::Nanoseconds time) const;

  ClockReading first;
  ClockReading last;
};

}  // namespace weft::trace
