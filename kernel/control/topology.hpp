// Tells which parts of the node's hardware this process is bound to.
#pragma once

#include <string_view>
#include <vector>

#include "kernel/error/result.hpp"

namespace weft {

// One level of the hardware's hierarchy, as this process sees it.
struct HardwareLevel {
  std::string_view type;  // hwloc's name: Machine, Package, Die, NUMANode, L3Cache, L2Cache, L1Cache, Core or PU
  int instance;           // the one of its type that holds all the process's CPUs, numbered within the node, or -1
};

// The levels that this node has, in the order above, for the binding that the process has now.
// The first call loads hwloc and adopts the launcher's topology, so a process that never asks pays for neither.
Result<std::vector<HardwareLevel>> hardware_levels();

// A hardware thread. Packages and cores are numbered within the node.
struct Processor {
  int package;
  int core;
  unsigned cpu;  // the operating system's number
};

// All of this node's, in order.
Result<std::vector<Processor>> processors();

}  // namespace weft
