// The orders of combining that schemas/collective.h prescribes, and how the one of a reduction is shared out.
#pragma once

#include <span>

#include "plugins/collective/node/formula.hpp"

namespace weft::node {

Terms reduction_terms(int ranks);
// A scan combines within groups of so many ranks, and then over the groups.
constexpr int scan_radix = 8;
// Over the first `ranks` ranks.
Terms scan_terms(int ranks);

// One rank's part in a reduction in which each subtree is combined by its first rank.
struct Branch {
  int parent = WEFT_NOBODY;
  std::vector<int> children;
  Terms terms;  // over its own operand and the children's results
};

// No rank combines more than `radix` values at one level. As far as the order allows, the ranks of one cache, and then
// those of one NUMA node, combine among themselves first, so that few lines cross between them.
Branch find_branch(int rank, std::span<const Seat> seats, int radix);

}  // namespace weft::node
