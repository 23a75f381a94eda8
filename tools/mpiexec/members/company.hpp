// Company is what the root holds of one generation: its members on all hosts, and their plugins.
#pragma once

#include "tools/mpiexec/hangs/sentinel.hpp"
#include "tools/mpiexec/plan/node_layout.hpp"
#include "tools/mpiexec/swaps/collective_swapper.hpp"
#include "tools/mpiexec/swaps/swapper.hpp"

namespace weft::launch {

struct Company {
  Company(EventLoop& loop, const JobShape& shape, const Weft__Agent__Join& first, Roster::Reach reach,
          Swapper::Events events, Sentinel::Events alarms)
      : layout(shape, first),
        roster(shape.size(), std::move(reach)),
        swapper(loop, roster, layout.transport(), std::move(events)),
        collective_swapper(loop, roster),
        sentinel(loop, roster, std::move(alarms)) {}

  NodeLayout layout;
  Roster roster;
  Swapper swapper;
  CollectiveSwapper collective_swapper;
  Sentinel sentinel;
  int ended = 0;  // how many members have come and gone
};

}  // namespace weft::launch
