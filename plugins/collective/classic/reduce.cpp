// Chooses how to run a reduce or an allreduce. Long vectors go in segments, which keeps scratch small and in the cache.
#include <bit>

#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

bool Planner::reduces_by_tiers() const { return tiered_ && (has(WEFT_COMMUTATIVE) || nodes_.consecutive()); }

// Halving first folds whole vectors together unless the ranks are a power of two, which costs more than messages do.
bool Planner::halves_badly(const Party& party, Bytes length) const {
  return length / party.size > limits(party).short_vector && !std::has_single_bit(static_cast<unsigned>(party.size));
}

bool Planner::reduces_by_ring(const Party& party, Bytes length) const {
  return takes_any_order() && halves_badly(party, length);
}

// Unlike the ring it keeps the tree, but it needs scratch for a block from each member.
bool Planner::reduces_directly(const Party& party, Bytes length) const {
  constexpr int most_members = 16;
  return is_direct(party) || (party.size <= most_members && !takes_any_order() && halves_badly(party, length));
}

void Planner::reduce(int root, Range mine, Range result) {
  if (!reduces_by_tiers()) return reduce(group_, root, mine, result);
  const Tiers tiers(nodes_, group_.me, root);
  for_each_segment(mine.length, halving_length(group_), [&](Part part) {
    Range value = mine[part];
    if (tiers.node.size > 1) {
      value = group_.me == root ? result[part] : draft_.scratch(tiers.leads() ? part.length : 0);
      reduce(tiers.node, tiers.leader, mine[part], value);
    }
    if (tiers.leads()) reduce(tiers.leaders, tiers.root_node, value, result[part]);
  });
}

void Planner::reduce(const Party& party, int root, Range mine, Range result) {
  if (party.size == 1) return draft_.copy(result, mine);
  const bool is_short = mine.length <= limits(party).short_vector;
  // Receiving and combining would keep the root's core busy, and leave the others idle.
  const bool spreads = saves_messages(party) && mine.length > limits(party).short_vector / 4;
  if (party.size == 2 || (is_direct(party) && !spreads && (is_short || has(WEFT_CROWDED)))) {
    return for_each_segment(mine.length, limits(party).segment, [&](Part part) {
      if (party.me != root) return draft_.send(party.peer(root), mine[part]);
      absorb_all(party, mine[part], result[part]);
    });
  }
  // A tree moves the fewest bytes in all, which is what counts where no core is idle.
  const bool by_tree = is_short || has(WEFT_CROWDED);
  if (!by_tree && (reduces_directly(party, mine.length) || reduces_by_ring(party, mine.length))) {
    return reduce_in_blocks(party, root, mine, result);
  }
  for_each_segment(mine.length, by_tree ? limits(party).segment : halving_length(party), [&](Part part) {
    const Range room = party.me == root ? result[part] : draft_.scratch(part.length);
    if (!by_tree) return reduce_by_halving(party, root, mine[part], room);
    if (takes_any_order() && !spreads) return reduce_by_wide_tree(party, root, mine[part], room);
    reduce_by_tree(party, root, mine[part], room);
  });
}

// Each member reduces one block, and hands it to the root or, if that is WEFT_NOBODY, to all.
void Planner::reduce_in_blocks(const Party& party, int root, Range mine, Range result) {
  const bool direct = reduces_directly(party, mine.length);
  for_each_segment(mine.length, exchange_segment(party) * party.size, [&](Part part) {
    const Blocks operands(mine[part], party.size, element_);
    const Blocks sums = operands.in(result[part]);
    const bool keeps = root == WEFT_NOBODY || root == party.me;
    const Range own = keeps ? sums[party.me] : draft_.scratch(operands[party.me].length);
    const Part all_of_each{0, part.length / party.size + element_};
    if (direct) {
      reduce_scatter_directly(party, operands, all_of_each, own);
    } else {
      reduce_scatter_by_ring(party, operands, all_of_each, own);
    }
    if (root != WEFT_NOBODY) return gather_directly(party, root, own, sums);
    if (direct) return allgather_directly(party, own, sums);
    allgather_by_ring(party, own, sums);
  });
}

void Planner::allreduce(Range mine, Range result) {
  if (!reduces_by_tiers()) return allreduce(group_, mine, result);
  const Tiers tiers(nodes_, group_.me, 0);
  if (!has(WEFT_CROWDED) && mine.length / 2 > limits(group_).short_vector)
    return allreduce_by_rails(tiers, mine, result);
  for_each_segment(mine.length, halving_length(group_), [&](Part part) {
    if (tiers.node.size > 1) reduce(tiers.node, 0, mine[part], result[part]);
    if (tiers.leads()) allreduce(tiers.leaders, (tiers.node.size > 1 ? result : mine)[part], result[part]);
    broadcast(tiers.node, 0, result[part]);
  });
}

// The first few ranks of every node each lead for a share of the vector, which spreads the network's work over cores.
void Planner::allreduce_by_rails(const Tiers& tiers, Range mine, Range result) {
  const NodeOrder order(nodes_);
  const Bytes length = std::min(mine.length, halving_length(group_));
  Bytes rails = std::max<Bytes>(length / std::max<Bytes>(limits(group_).short_vector, 1), 1);
  for (int node = 0; node < order.node_count(); ++node) rails = std::min<Bytes>(rails, order.size_of(node));
  const int mate = tiers.node.me;
  const Party rail{order.node_count(), tiers.here, true, [&](int node) { return order.rank_on(node, mate); }};
  for_each_segment(mine.length, length, [&](Part part) {
    const Blocks even(mine[part], static_cast<int>(rails), element_);
    const Blocks operands = Blocks::sized(mine[part].place, tiers.node.size,
                                          [&](int member) { return member < rails ? even[member].length : 0; });
    const Blocks sums = operands.in(result[part]);
    reduce_scatter(tiers.node, operands, sums[mate]);
    if (mate < rails) allreduce(rail, sums[mate], sums[mate]);
    if (rails == 1) return broadcast(tiers.node, 0, result[part]);
    allgather(tiers.node, sums[mate], sums);
  });
}

void Planner::allreduce(const Party& party, Range mine, Range result) {
  if (party.size == 1 || mine.length == 0) return draft_.copy(result, mine);
  if (uses_hub(party, mine.length)) {
    reduce(party, 0, mine, result);
    return broadcast(party, 0, result);
  }
  if (mine.length <= limits(party).short_vector) {
    // Doubling takes three ranks three hops.
    if (party.size != 3) return allreduce_by_doubling(party, mine, result);
    for (const int distance : {1, 2}) draft_.send(party.peer(party.after(distance)), mine);
    return absorb_all(party, mine, result);
  }
  const bool halves = saves_messages(party) && std::has_single_bit(static_cast<unsigned>(party.size));
  if (!halves && (reduces_directly(party, mine.length) || reduces_by_ring(party, mine.length))) {
    return reduce_in_blocks(party, WEFT_NOBODY, mine, result);
  }
  for_each_segment(mine.length, halving_length(party),
                   [&](Part part) { reduce_by_halving(party, WEFT_NOBODY, mine[part], result[part]); });
}

}  // namespace weft::classic
