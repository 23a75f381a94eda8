// All-to-all, and the exchange with the neighbours of a topology.
#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

namespace {

// A leader copies each block that passes through it by itself, in a step of its plan.
constexpr std::int64_t most_blocks_through_leader = 16 << 10;

}  // namespace

void Planner::alltoall(const Blocks& from, const Blocks& to) {
  if (!to.listed()) {
    const std::int64_t size = group_.size;
    const bool is_short = to[0].length <= limits(group_).short_block;
    const std::int64_t nodes = tiered_ ? nodes_.node_count() : size;
    const bool hub_saves_messages = nodes * (nodes - 1) > 2 * (size - size / nodes);
    if (is_short && uses_hub(group_, to.total()) && hub_saves_messages && size * size <= most_blocks_through_leader) {
      const weft_node_block one_node{0, group_.size, 0, 1, group_.size, 1};
      return alltoall_by_leaders(Distribution({&one_node, 1}), from, to);
    }
    if (is_short && tiered_ && size * size / nodes <= most_blocks_through_leader) {
      return alltoall_by_leaders(nodes_, from, to);
    }
    if (is_short && !is_direct(group_)) return alltoall_by_bruck(from, to);
  }
  if (has(WEFT_IN_PLACE)) return alltoall_by_swaps(to);
  alltoall_pairwise(group_, group_, from, to);
}

// Empty blocks are left out, so a sparse exchange costs, and opens paths to, only the peers that it has.
void Planner::alltoall_pairwise(const Party& own, const Party& others, const Blocks& from, const Blocks& to) {
  const Party ring{std::max(own.size, others.size), own.me};
  const auto has_block = [&](const Blocks& blocks, int member) {
    return member < others.size && member != others.me && blocks[member].length > 0;
  };
  for (int distance = 0; distance < ring.size; ++distance) {
    const int target = ring.after(distance);
    const int source = ring.before(distance);
    if (has_block(from, target)) draft_.send(others.peer(target), from[target]);
    if (has_block(to, source)) draft_.receive(others.peer(source), to[source]);
    draft_.throttle();
  }
  if (others.me >= 0) draft_.copy(to[others.me], from[others.me]);
}

// What one leader sends to another is sorted by the rank that it is for, and then by the rank that it is from.
void Planner::alltoall_by_leaders(const Distribution& nodes, const Blocks& from, const Blocks& to) {
  const Tiers tiers(nodes, group_.me, 0);
  const int mates = tiers.node.size;
  const Bytes each = to[0].length;
  const Blocks rows(draft_.scratch(mates * to.total()), mates);
  gather_directly(tiers.node, 0, from.whole(), rows);
  if (tiers.leads()) {
    const NodeOrder order(nodes);
    const auto block = [&](Range range, Bytes index) { return range[{index * each, each}]; };
    const Blocks outgoing = Blocks::sized(draft_.scratch(rows.total()).place, tiers.leaders.size,
                                          [&](int node) { return each * mates * order.size_of(node); });
    const Blocks incoming = outgoing.in(draft_.scratch(rows.total()));
    for (int place = 0; place < group_.size; ++place) {
      for (int mate = 0; mate < mates; ++mate) {
        draft_.copy(block(outgoing.whole(), place * mates + mate), block(rows[mate], order.ranks[place]));
      }
    }
    alltoall_pairwise(tiers.leaders, tiers.leaders, outgoing, incoming);
    for (int node = 0; node < tiers.leaders.size; ++node) {
      for (int index = 0; index < mates * order.size_of(node); ++index) {
        const int sender = order.rank_on(node, index % order.size_of(node));
        draft_.copy(block(rows[index / order.size_of(node)], sender), block(incoming[node], index));
      }
    }
  }
  scatter_directly(tiers.node, 0, to.whole(), rows);
}

// In round r, the ranks that add up to r trade blocks. Scratch stays within a segment or one block.
void Planner::alltoall_by_swaps(const Blocks& blocks) {
  Bytes used = 0;
  for (int round = 0; round < group_.size; ++round) {
    const int partner = (round + (group_.size - group_.me)) % group_.size;
    const Range block = blocks[partner];
    if (partner == group_.me || block.length == 0) continue;
    if (used + block.length > limits(group_).segment) used = 0;
    const Range saved = draft_.spare(0)[{used, block.length}];
    used += block.length;
    draft_.copy(saved, block);
    draft_.send(partner, saved);
    draft_.receive(partner, block);
    draft_.throttle();
  }
}

// Place p holds the block that has p ranks to travel, and it moves on in the rounds of the bits that p has.
void Planner::alltoall_by_bruck(const Blocks& from, const Blocks& to) {
  const int size = group_.size;
  const Bytes each = to[0].length;
  const Blocks places(draft_.scratch(to.total()), size);
  const Range outgoing = draft_.scratch(size / 2 * each);
  const Range incoming = draft_.scratch(size / 2 * each);

  for (int place = 0; place < size; ++place) draft_.copy(places[place], from[group_.after(place)]);
  for (std::int64_t bit = 1; bit < size; bit *= 2) {
    const auto for_each_moving = [&](auto visit) {
      Part part{0, each};
      for (int place = 0; place < size; ++place) {
        if ((place & bit) == 0) continue;
        visit(places[place], part);
        part.offset += each;
      }
      return Part{0, part.offset};
    };
    const Part moving = for_each_moving([&](Range place, Part part) { draft_.copy(outgoing[part], place); });
    draft_.send(group_.after(bit), outgoing[moving]);
    draft_.receive(group_.before(bit), incoming[moving]);
    for_each_moving([&](Range place, Part part) { draft_.copy(place, incoming[part]); });
  }
  for (int place = 0; place < size; ++place) draft_.copy(to[group_.before(place)], places[place]);
}

// A graph has no rounds that all ranks share, so everything is begun before anything is waited for.
void Planner::exchange_with_neighbours() {
  const Blocks from = input_blocks(question_.input_blocks);
  const Blocks to = output_blocks(question_.output_blocks);
  for (int index = 0; index < from.count(); ++index) {
    if (lists_.destinations[index] != WEFT_NOBODY)
      draft_.send(static_cast<int>(lists_.destinations[index]), from[index]);
  }
  for (int turn = 0; turn < to.count(); ++turn) {
    // In a periodic dimension of one or two ranks, both directions lead to one rank, and only order tells them apart.
    const int index = has(WEFT_CARTESIAN) ? turn ^ 1 : turn;
    if (lists_.sources[index] != WEFT_NOBODY) draft_.receive(static_cast<int>(lists_.sources[index]), to[index]);
    draft_.set_aside();
  }
}

}  // namespace weft::classic
