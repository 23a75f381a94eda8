// Decides how many ranks fit this node, and which CPUs each may run on.
#pragma once

#include <vector>

#include "tools/mpiexec/plan/hardware.hpp"
#include "tools/mpiexec/plan/placement_rule.hpp"

namespace weft::launch {

// How many ranks give each CPU, or each place that the rule names, one.
int ranks_that_fit(const PlacementRule& rule, Hardware& hardware);

// Each rank's CPUs, or nothing if the ranks stay unbound.
std::vector<CpuSet> place_ranks(int ranks, const PlacementRule& rule, Hardware& hardware);

// Whether some CPUs are shared by more ranks than they can run at once.
bool overloads_cpus(const std::vector<CpuSet>& bindings);

}  // namespace weft::launch
