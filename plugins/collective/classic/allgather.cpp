// Allgather, whose blocks may differ in size: every rank knows them all.
#include <bit>

#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

// Back to back, so that they can travel together.
Blocks Planner::packed(const Blocks& blocks) {
  return blocks.listed() ? blocks.in(draft_.scratch(blocks.total())) : blocks;
}

void Planner::copy_each(const Blocks& to, const Blocks& from) {
  for (int index = 0; index < to.count(); ++index) draft_.copy(to[index], from[index]);
}

void Planner::allgather(Range mine, const Blocks& blocks) {
  if (!tiered_) return allgather(group_, mine, blocks);
  if (blocks.total() / group_.size > limits(group_).short_vector) return allgather_by_rails(mine, blocks);
  const Tiers tiers(nodes_, group_.me, 0);
  const ByNode by_node(draft_, nodes_, blocks);
  const Blocks nodes = by_node.nodes();
  gather(tiers.node, 0, mine, by_node.ranks_of(tiers.here));
  if (tiers.leads()) allgather(tiers.leaders, nodes[tiers.here], nodes);
  broadcast(tiers.node, 0, nodes.whole());
  by_node.unpack();
}

void Planner::allgather(const Party& party, Range mine, const Blocks& blocks) {
  if (uses_hub(party, blocks.total())) {
    const Blocks all = packed(blocks);
    gather(party, 0, mine, all);
    broadcast(party, 0, all.whole());
    return copy_each(blocks, all);
  }
  if (is_direct(party) && !saves_messages(party)) return allgather_directly(party, mine, blocks);
  if (blocks.total() / party.size > limits(party).short_vector) return allgather_by_ring(party, mine, blocks);
  if (std::has_single_bit(static_cast<unsigned>(party.size))) return allgather_by_doubling(party, mine, blocks);
  allgather_by_bruck(party, mine, blocks);
}

// Each block enters each other node once, and all ranks of that node share the work of passing blocks on: the one from
// a node's member m goes to the member m, around the ring. Round d is for the nodes that are d apart, and its blocks
// are passed on while those of the next round arrive.
void Planner::allgather_by_rails(Range mine, const Blocks& blocks) {
  const Tiers tiers(nodes_, group_.me, 0);
  const NodeOrder order(nodes_);
  const Party& mates = tiers.node;
  const Party ring{order.node_count(), tiers.here};
  for (int round = 0; round < ring.size; ++round) {
    if (round + 1 < ring.size) {
      const int target = ring.after(round + 1);
      const int source = ring.before(round + 1);
      draft_.send(order.rank_on(target, mates.me % order.size_of(target)), mine);
      for (int member = mates.me; member < order.size_of(source); member += mates.size) {
        draft_.receive(order.rank_on(source, member), blocks[order.rank_on(source, member)]);
      }
    }
    const int arrived = ring.before(round);
    for (int first = 0; first < order.size_of(arrived); first += mates.size) {
      const int count = std::min(mates.size, order.size_of(arrived) - first);
      const auto block_of = [&](int mate) { return blocks[order.rank_on(arrived, first + mate)]; };
      for (int distance = 1; distance < mates.size; ++distance) {
        const int from = mates.before(distance);
        if (from < count) draft_.receive(mates.peer(from), block_of(from));
        if (mates.me < count) draft_.send(mates.peer(mates.after(distance)), round == 0 ? mine : block_of(mates.me));
        draft_.throttle();
      }
    }
    if (round == 0) draft_.copy(blocks[group_.me], mine);
    draft_.throttle();
  }
}

void Planner::allgather_directly(const Party& party, Range mine, const Blocks& blocks) {
  for (int distance = 1; distance < party.size; ++distance) draft_.send(party.peer(party.after(distance)), mine);
  for (int distance = 1; distance < party.size; ++distance) {
    draft_.receive(party.peer(party.before(distance)), blocks[party.before(distance)]);
  }
  draft_.copy(blocks[party.me], mine);
}

void Planner::allgather_by_ring(const Party& party, Range mine, const Blocks& blocks) {
  for (int round = 0; round + 1 < party.size; ++round) {
    draft_.receive(party.peer(party.before(1)), blocks[party.before(round + 1)]);
    draft_.send(party.peer(party.after(1)), round == 0 ? mine : blocks[party.before(round)]);
    if (round == 0) draft_.copy(blocks[party.me], mine);
    draft_.throttle();
  }
}

// For a power of two of members. Unlike Bruck's algorithm, it leaves each block where it belongs.
void Planner::allgather_by_doubling(const Party& party, Range mine, const Blocks& blocks) {
  const Blocks all = packed(blocks);
  for (int held = 1; held < party.size; held *= 2) {
    const int partner = party.me ^ held;
    draft_.send(party.peer(partner), held == 1 ? mine : all.run(party.me & -held, held).first);
    draft_.receive(party.peer(partner), all.run(partner & -held, held).first);
    if (held == 1) draft_.copy(all[party.me], mine);
  }
  copy_each(blocks, all);
}

// Scratch holds the blocks from this rank's on, around the ring, and each round doubles how many of them are there.
void Planner::allgather_by_bruck(const Party& party, Range mine, const Blocks& blocks) {
  const Blocks places = Blocks::sized(draft_.scratch(blocks.total()).place, party.size,
                                      [&](int place) { return blocks[party.after(place)].length; });
  draft_.copy(places[0], mine);
  for (int held = 1, count = 0; held < party.size; held += count) {
    count = std::min(held, party.size - held);
    draft_.send(party.peer(party.before(held)), places.run(0, count).first);
    draft_.receive(party.peer(party.after(held)), places.run(held, count).first);
  }
  draft_.wait_for_receives();
  for (int place = 0; place < party.size; ++place) draft_.copy(blocks[party.after(place)], places[place]);
}

void Planner::allgather_between_groups(const Blocks& blocks) {
  const Blocks all = packed(blocks);
  draft_.send(remote_.peer(0), input_);
  if (group_.me == 0) receive_from_each(remote_, all);
  broadcast(0, all.whole());
  copy_each(blocks, all);
}

}  // namespace weft::classic
