// Gather and scatter. Short blocks travel together, through their nodes' leaders and along trees.
#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {
namespace {

// Where a child's subtree lies within its parent's.
Part part_of(const Tree::Child& child, const Party& party, const Blocks& blocks) {
  return {blocks.run(party.me, child.distance).length(),
          blocks.run(party.after(child.distance), child.extent).length()};
}

}  // namespace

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

void Planner::gather_directly(const Party& party, int root, Range mine, const Blocks& blocks) {
  if (party.me != root) return draft_.send(party.peer(root), mine);
  receive_from_each(party, blocks);
  draft_.copy(blocks[root], mine);
}

void Planner::scatter_directly(const Party& party, int root, Range mine, const Blocks& blocks) {
  if (party.me != root) return draft_.receive(party.peer(root), mine);
  send_to_each(party, blocks);
  draft_.copy(mine, blocks[root]);
}

bool Planner::forwards(const Blocks& blocks) const {
  return blocks.total() / group_.size <= limits(group_).short_block;
}

// In the scratch of the node's leader.
Blocks Planner::blocks_of_node(const Tiers& tiers, const Blocks& blocks) {
  const Blocks own = Blocks::sized({}, tiers.node.size, [&](int mate) { return blocks[tiers.node.peer(mate)].length; });
  return tiers.leads() ? own.in(draft_.scratch(own.total())) : own;
}

void Planner::gather(int root, Range mine, const Blocks& blocks) {
  if (!forwards(blocks)) return gather_directly(group_, root, mine, blocks);
  if (!tiered_) return gather(group_, root, mine, blocks);
  const Tiers tiers(nodes_, group_.me, root);
  const Blocks own = blocks_of_node(tiers, blocks);
  gather(tiers.node, tiers.leader, mine, own);
  if (!tiers.leads()) return;
  const ByNode by_node(draft_, nodes_, blocks, group_.me == root);
  gather(tiers.leaders, tiers.root_node, own.whole(), by_node.nodes());
  if (group_.me == root) by_node.unpack();
}

void Planner::gather(const Party& party, int root, Range mine, const Blocks& blocks) {
  if (is_direct(party)) return gather_directly(party, root, mine, blocks);
  const Tree tree = Tree::k_nomial(party, root, radix(party));
  if (tree.children.empty()) return draft_.send(tree.parent, mine);
  if (!tree.is_root) {
    const Range subtree = draft_.scratch(blocks.run(party.me, tree.extent).length());
    for (const auto& child : tree.children) draft_.receive(child.peer, subtree[part_of(child, party, blocks)]);
    draft_.copy(subtree[{0, mine.length}], mine);
    return draft_.send(tree.parent, subtree);
  }
  draft_.copy(blocks[root], mine);
  for (const auto& child : tree.children) {
    const Blocks::Run run = blocks.run(party.after(child.distance), child.extent);
    const Range room = run.second.length == 0 ? run.first : draft_.scratch(run.length());
    draft_.receive(child.peer, room);
    draft_.copy(run.first, room[{0, run.first.length}]);
    draft_.copy(run.second, room[{run.first.length, run.second.length}]);
  }
}

void Planner::scatter(int root, Range mine, const Blocks& blocks) {
  if (!forwards(blocks)) return scatter_directly(group_, root, mine, blocks);
  if (!tiered_) return scatter(group_, root, mine, blocks);
  const Tiers tiers(nodes_, group_.me, root);
  const Blocks own = blocks_of_node(tiers, blocks);
  if (tiers.leads()) {
    const ByNode by_node(draft_, nodes_, blocks, group_.me == root);
    if (group_.me == root) by_node.pack();
    scatter(tiers.leaders, tiers.root_node, own.whole(), by_node.nodes());
  }
  // A root that works in place has no output, and its block stays where it is.
  const bool stays = group_.me == root && mine == blocks[root];
  scatter(tiers.node, tiers.leader, stays ? own[tiers.leader] : mine, own);
}

void Planner::scatter(const Party& party, int root, Range mine, const Blocks& blocks) {
  const bool by_tree =
      blocks.total() / party.size <= limits(party).short_block && (shares_sending(party) || !is_direct(party));
  if (!by_tree || party.size <= 3) return scatter_directly(party, root, mine, blocks);
  const Tree tree = Tree::k_nomial(party, root, outward_radix(party));
  if (tree.children.empty()) return draft_.receive(tree.parent, mine);
  if (!tree.is_root) {
    const Range subtree = draft_.scratch(blocks.run(party.me, tree.extent).length());
    draft_.receive(tree.parent, subtree);
    for (const auto& child : tree.children) draft_.send(child.peer, subtree[part_of(child, party, blocks)]);
    return draft_.copy(mine, subtree[{0, mine.length}]);
  }
  for (const auto& child : tree.children) {
    const Blocks::Run run = blocks.run(party.after(child.distance), child.extent);
    const Range room = run.second.length == 0 ? run.first : draft_.scratch(run.length());
    draft_.copy(room[{0, run.first.length}], run.first);
    draft_.copy(room[{run.first.length, run.second.length}], run.second);
    draft_.send(child.peer, room);
  }
  draft_.copy(mine, blocks[root]);
}

}  // namespace weft::classic
