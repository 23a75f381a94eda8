// Gather, scatter and allgather. Blocks that are not `even` differ in sizes that only the root knows.
#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

void Planner::receive_from_each(const Party& party, const Blocks& blocks) {
  for (int member = 0; member < party.size; ++member) {
    if (member != party.me) draft_.receive(party.peer(member), blocks[member]);
    draft_.throttle();
  }
}

void Planner::send_to_each(const Party& party, const Blocks& blocks) {
  for (int member = 0; member < party.size; ++member) {
    if (member != party.me) draft_.send(party.peer(member), blocks[member]);
    draft_.throttle();
  }
}

void Planner::gather(int root, Range mine, const Blocks& blocks, bool even) {
  const Bytes each = mine.length;
  if (!even || is_direct(group_) || each > tuning_.short_block) {
    if (group_.me != root) return draft_.send(root, mine);
    receive_from_each(group_, blocks);
    return draft_.copy(blocks[root], mine);
  }
  const Tree tree(group_, root, radix());
  if (tree.children.empty()) return draft_.send(tree.parent, mine);
  const Range subtree = draft_.scratch(tree.extent * each);
  for (const auto& child : tree.children)
    draft_.receive(child.peer, subtree[{child.distance * each, child.extent * each}]);
  draft_.copy(subtree[{0, each}], mine);
  if (!tree.is_root) return draft_.send(tree.parent, subtree);
  draft_.wait_for_receives();
  for (int place = 0; place < group_.size; ++place)
    draft_.copy(blocks[group_.after(place)], subtree[{place * each, each}]);
}

void Planner::scatter(int root, Range mine, const Blocks& blocks, bool even) {
  const Bytes each = mine.length;
  if (!even || is_direct(group_) || each > tuning_.short_block) {
    if (group_.me != root) return draft_.receive(root, mine);
    send_to_each(group_, blocks);
    return draft_.copy(mine, blocks[root]);
  }
  const Tree tree(group_, root, radix());
  if (tree.children.empty()) return draft_.receive(tree.parent, mine);
  const Range subtree = draft_.scratch(tree.extent * each);
  if (tree.is_root) {
    for (int place = 1; place < group_.size; ++place)
      draft_.copy(subtree[{place * each, each}], blocks[group_.after(place)]);
  } else {
    draft_.receive(tree.parent, subtree);
  }
  for (const auto& child : tree.children)
    draft_.send(child.peer, subtree[{child.distance * each, child.extent * each}]);
  draft_.copy(mine, tree.is_root ? blocks[root] : subtree[{0, each}]);
}

void Planner::allgather(const Party& party, Range mine, const Blocks& blocks) {
  if (is_direct(party)) return allgather_directly(party, mine, blocks);
  if (blocks.total() / party.size <= tuning_.short_vector) return allgather_by_bruck(party, mine, blocks);
  allgather_by_ring(party, mine, blocks);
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

// Scratch holds the blocks from this rank's on, around the ring, and each round doubles how many of them are there.
void Planner::allgather_by_bruck(const Party& party, Range mine, const Blocks& blocks) {
  std::vector<Bytes> starts(party.size + 1);
  for (int place = 0; place < party.size; ++place)
    starts[place + 1] = starts[place] + blocks[party.after(place)].length;
  const Range rotated = draft_.scratch(starts.back());
  const auto places = [&](std::int64_t first, std::int64_t count) {
    return rotated[{starts[first], starts[first + count] - starts[first]}];
  };

  draft_.copy(places(0, 1), mine);
  for (std::int64_t held = 1; held < party.size; held *= 2) {
    const std::int64_t count = std::min(held, party.size - held);
    draft_.receive(party.peer(party.after(held)), places(held, count));
    draft_.send(party.peer(party.before(held)), places(0, count));
  }
  draft_.wait_for_receives();
  for (int place = 0; place < party.size; ++place) draft_.copy(blocks[party.after(place)], places(place, 1));
}

void Planner::allgather_between_groups(const Blocks& blocks) {
  const Range all = blocks.listed() ? draft_.scratch(blocks.total()) : output_;
  const Blocks packed = blocks.in(all);
  draft_.send(remote_.peer(0), input_);
  if (group_.me == 0) receive_from_each(remote_, packed);
  broadcast(0, all);
  for (int member = 0; member < remote_.size; ++member) draft_.copy(blocks[member], packed[member]);
}

}  // namespace weft::classic
