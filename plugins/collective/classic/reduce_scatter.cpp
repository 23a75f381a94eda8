// Chooses how to run a reduce-scatter. Long blocks go in slices, each of which has the same part of every block.
#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {
namespace {

Bytes longest_of(const Blocks& blocks) {
  Bytes longest = 0;
  for (int index = 0; index < blocks.count(); ++index) longest = std::max(longest, blocks[index].length);
  return longest;
}

}  // namespace

// For algorithms that take the blocks as one vector. Unless it is the only one, a slice is packed into scratch.
template <class Visit>
void Planner::for_each_slice(const Party& party, const Blocks& mine, Range result, Visit visit) {
  const Bytes longest = longest_of(mine);
  const Bytes slices = (mine.total() - 1) / halving_length(party) + 1;
  const Bytes length = std::max((longest - 1) / std::max<Bytes>(slices, 1) + 1, limits(party).short_vector);
  for_each_segment(longest, length, [&](Part part) {
    if (part.length == longest) return visit(mine, result);
    Blocks slice = Blocks::sized({}, mine.count(), [&](int index) { return mine[index].clipped(part).length; });
    slice = slice.in(draft_.scratch(slice.total()));
    for (int index = 0; index < mine.count(); ++index) draft_.copy(slice[index], mine[index].clipped(part));
    visit(slice, result.clipped(part));
  });
}

void Planner::reduce_scatter(const Blocks& mine, Range output) {
  // In place, the result lands on operands that are still to be sent.
  const Range own = mine[group_.me];
  const Range result = output[{0, own.length}];
  const Range room = has(WEFT_IN_PLACE) && result != own ? draft_.scratch(own.length) : result;
  if (reduces_by_tiers()) {
    for_each_slice(group_, mine, room, [&](const Blocks& slice, Range to) { reduce_scatter_by_tiers(slice, to); });
  } else {
    reduce_scatter(group_, mine, room);
  }
  draft_.copy(result, room);
}

void Planner::reduce_scatter_by_tiers(const Blocks& mine, Range result) {
  const Tiers tiers(nodes_, group_.me, 0);
  const Blocks own = blocks_of_node(tiers, mine);
  const bool sums_here = tiers.leads() && tiers.node.size > 1;
  const Blocks sums = sums_here ? mine.in(draft_.scratch(mine.total())) : mine;
  if (tiers.node.size > 1) reduce(tiers.node, 0, mine.whole(), sums.whole());
  if (tiers.leads()) {
    const ByNode by_node(draft_, nodes_, sums);
    by_node.pack();
    reduce_scatter(tiers.leaders, by_node.nodes(), own.whole());
  }
  scatter(tiers.node, 0, result, own);
}

void Planner::reduce_scatter(const Party& party, const Blocks& mine, Range result) {
  if (party.size == 1 || mine.total() == 0) return draft_.copy(result, mine.whole());
  const bool direct = reduces_directly(party, mine.total());
  if (uses_hub(party, mine.total()) || (!direct && mine.total() <= limits(party).short_vector)) {
    const Blocks sums = mine.in(draft_.scratch(party.me == 0 ? mine.total() : 0));
    reduce(party, 0, mine.whole(), sums.whole());
    return scatter(party, 0, result, sums);
  }
  if (!direct && !reduces_by_ring(party, mine.total())) {
    return for_each_slice(party, mine, result,
                          [&](const Blocks& slice, Range to) { reduce_scatter_by_halving(party, slice, to); });
  }
  for_each_segment(longest_of(mine), exchange_segment(party), [&](Part part) {
    if (direct) return reduce_scatter_directly(party, mine, part, result);
    reduce_scatter_by_ring(party, mine, part, result);
  });
}

}  // namespace weft::classic
