// Chooses how to run each reduction. Long vectors go in segments, which keeps scratch small and in the cache.
#include <bit>

#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {
namespace {

// Halving moves half of a segment in its first round, a quarter in the next: with this, four rounds move whole ones.
constexpr int segments_to_halve = 16;

}  // namespace

bool Planner::reduces_by_tiers() const {
  return lists_.nodes != nullptr && (has(WEFT_COMMUTATIVE) || std::is_sorted(lists_.nodes, lists_.nodes + group_.size));
}

void Planner::reduce(int root, Range mine, Range result) {
  if (!reduces_by_tiers()) return reduce(group_, root, mine, result);
  const Tiers tiers(group_, lists_.nodes, root);
  reduce(tiers.node, tiers.leader, mine, result);
  if (tiers.leaders.me >= 0) reduce(tiers.leaders, tiers.root_node, result, result);
}

void Planner::reduce(const Party& party, int root, Range mine, Range result) {
  if (party.size == 1) return draft_.copy(result, mine);
  const bool is_short = mine.length <= tuning_.short_vector;
  const bool at_root = party.size == 2 || (is_direct(party) && (is_short || has(WEFT_CROWDED)));
  for_each_segment(mine.length, at_root ? 1 : segments_to_halve, [&](Part part) {
    if (at_root) {
      return party.me == root ? absorb_all(party, mine[part], result[part]) : draft_.send(party.peer(root), mine[part]);
    }
    const Range room = party.me == root ? result[part] : draft_.scratch(part.length);
    if (is_short) return reduce_by_tree(party, root, mine[part], room);
    reduce_by_halving(party, root, mine[part], room);
  });
}

void Planner::allreduce(Range mine, Range result) {
  if (!reduces_by_tiers()) return allreduce(group_, mine, result);
  const Tiers tiers(group_, lists_.nodes, 0);
  reduce(tiers.node, 0, mine, result);
  if (tiers.leaders.me >= 0) allreduce(tiers.leaders, result, result);
  broadcast(tiers.node, 0, result);
}

void Planner::allreduce(const Party& party, Range mine, Range result) {
  if (party.size == 1) return draft_.copy(result, mine);
  if (mine.length <= tuning_.short_vector) {
    if (party.size == 2 || !has(WEFT_CROWDED)) return allreduce_by_doubling(party, mine, result);
    reduce(party, 0, mine, result);
    return broadcast(party, 0, result);
  }

  // Halving first folds whole vectors together unless the ranks are a power of two. The ring has no such cost.
  const bool by_ring = has(WEFT_EXACT) && has(WEFT_COMMUTATIVE) && mine.length / party.size > tuning_.short_vector &&
                       !std::has_single_bit(static_cast<unsigned>(party.size));
  if (!is_direct(party) && !by_ring) {
    return for_each_segment(mine.length, segments_to_halve,
                            [&](Part part) { reduce_by_halving(party, WEFT_NOBODY, mine[part], result[part]); });
  }
  for_each_segment(mine.length, party.size, [&](Part part) {
    const Blocks operands(mine[part], party.size, element_);
    const Blocks sums = operands.in(result[part]);
    if (is_direct(party)) {
      reduce_scatter_directly(party, operands, {0, part.length}, sums[party.me]);
      allgather_directly(party, sums[party.me], sums);
    } else {
      reduce_scatter_by_ring(party, operands, sums);
      allgather_by_ring(party, sums[party.me], sums);
    }
  });
}

void Planner::reduce_scatter(Range mine, Range result) {
  const Blocks operands = shares(mine);
  if (group_.size == 1) return draft_.copy(result, mine);
  if (reduces_by_tiers() || (!is_direct(group_) && mine.length <= tuning_.short_vector)) {
    const Range sums = draft_.scratch(mine.length);
    reduce(0, mine, sums);
    return scatter(0, result, operands.in(sums), lists_.shares == nullptr);
  }
  if (!is_direct(group_)) return reduce_scatter_by_halving(mine, operands, result);

  // In place, the result lands on operands that are still to be sent.
  const Range room = has(WEFT_IN_PLACE) && group_.me > 0 ? draft_.scratch(result.length) : result;
  Bytes longest = 0;
  for (int member = 0; member < group_.size; ++member) longest = std::max(longest, operands[member].length);
  for_each_segment(longest, 1, [&](Part part) { reduce_scatter_directly(group_, operands, part, room); });
  draft_.copy(result, room);
}

void Planner::scan(const Party& party, Range mine, Range result) {
  // A chain combines each element once a rank, not once a round, but takes as many segments as ranks to fill.
  const bool by_chain = has(WEFT_EXACT) && mine.length / party.size >= tuning_.segment;
  for_each_segment(mine.length, 1, [&](Part part) {
    Range value = mine[part];
    const auto take_from = [&](std::int64_t member) {
      if (member < 0) return;
      absorb(party.peer(static_cast<int>(member)), true, value, result[part]);
      value = result[part];
    };
    const auto pass_to = [&](std::int64_t member) {
      if (member < party.size) draft_.send(party.peer(static_cast<int>(member)), value);
    };
    if (by_chain) {
      take_from(party.me - 1);
      pass_to(party.me + 1);
    } else {
      for (std::int64_t distance = 1; distance < party.size; distance *= 2) {
        pass_to(party.me + distance);
        take_from(party.me - distance);
      }
    }
    draft_.copy(result[part], value);
  });
}

// Operands move up one rank, and all but the first rank scan them.
void Planner::exscan(Range mine, Range result) {
  if (group_.me + 1 < group_.size) draft_.send(group_.me + 1, mine);
  if (group_.me == 0) return;
  const Range shifted = has(WEFT_IN_PLACE) ? draft_.scratch(mine.length) : result;
  draft_.receive(group_.me - 1, shifted);
  scan({group_.size - 1, group_.me - 1, 1}, shifted, result);
}

}  // namespace weft::classic
