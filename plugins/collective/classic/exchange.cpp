// All-to-all, and the exchange with the neighbours of a topology.
#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

void Planner::alltoall(const Blocks& from, const Blocks& to) {
  if (!to.listed() && !is_direct(group_) && to[0].length <= tuning_.short_block) return alltoall_by_bruck(from, to);
  if (has(WEFT_IN_PLACE)) return alltoall_by_swaps(to);
  alltoall_pairwise(group_, from, to);
  draft_.copy(to[group_.me], from[group_.me]);
}

// Empty blocks are left out, so a sparse exchange costs, and opens paths to, only the peers that it has.
void Planner::alltoall_pairwise(const Party& others, const Blocks& from, const Blocks& to) {
  const Party ring{std::max(group_.size, others.size), group_.me};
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
}

// In round r, the ranks that add up to r trade blocks. Scratch stays within a segment or one block.
void Planner::alltoall_by_swaps(const Blocks& blocks) {
  Bytes used = 0;
  for (int round = 0; round < group_.size; ++round) {
    const int partner = (round + (group_.size - group_.me)) % group_.size;
    const Range block = blocks[partner];
    if (partner == group_.me || block.length == 0) continue;
    if (used + block.length > tuning_.segment) used = 0;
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
