// Barrier and broadcast. A broadcast of no bytes is a signal: nobody gets past it before the root has come to it.
#include <bit>

#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

void Planner::barrier() {
  if (!tiered_) return barrier(group_);
  const Tiers tiers(nodes_, group_.me, 0);
  arrive(tiers.node);
  if (tiers.leads()) barrier(tiers.leaders);
  broadcast(tiers.node, 0, {});
}

void Planner::barrier(const Party& party) {
  if (uses_hub(party, 0)) {
    arrive(party);
    return broadcast(party, 0, {});
  }
  // Dissemination: after each round, a rank has heard from `radix` times as many of those before it.
  for (std::int64_t heard = 1; heard < party.size; heard *= radix(party)) {
    const std::int64_t end = std::min<std::int64_t>(heard * radix(party), party.size);
    for (auto distance = heard; distance < end; distance += heard) draft_.send(party.peer(party.after(distance)));
    for (auto distance = heard; distance < end; distance += heard) draft_.receive(party.peer(party.before(distance)));
    draft_.wait_for_receives();
  }
}

// Member 0 gets past this only when all have come to it.
void Planner::arrive(const Party& party) {
  const Tree tree = Tree::k_nomial(party, 0, radix(party));
  for (const auto& child : tree.children) draft_.receive(child.peer);
  draft_.wait_for_receives();
  if (!tree.is_root) draft_.send(tree.parent);
}

// Each segment goes on within a node while the next comes from another.
void Planner::broadcast(int root, Range data) {
  if (!tiered_) return broadcast(group_, root, data);
  const Tiers tiers(nodes_, group_.me, root);
  const Tree across = tiers.leads() ? broadcast_tree(tiers.leaders, tiers.root_node, data.length) : Tree();
  const Tree within = broadcast_tree(tiers.node, tiers.leader, data.length);
  const auto pass = [&](Part part) {
    pass_down(across, data[part]);
    pass_down(within, data[part]);
  };
  if (data.length == 0) return pass({});
  for_each_segment(data.length, broadcast_segment(group_, data.length), pass);
}

void Planner::broadcast(const Party& party, int root, Range data) {
  const Tree tree = broadcast_tree(party, root, data.length);
  if (data.length == 0) return pass_down(tree, data);
  for_each_segment(data.length, broadcast_segment(party, data.length), [&](Part part) { pass_down(tree, data[part]); });
}

// A chain sends the data once from each rank and a binary tree twice, but the chain takes a segment for each to fill.
Tree Planner::broadcast_tree(const Party& party, int root, Bytes length) const {
  if (has(WEFT_CROWDED) || length <= limits(party).short_vector)
    return Tree::k_nomial(party, root, outward_radix(party));
  const Bytes segments = std::min(length / limits(party).segment, most_segments);
  return Tree::pipeline(party, root, segments >= 2 * Bytes{party.size} ? 1 : 2);
}

// There are enough to keep all levels of a binary tree busy, unless they would be short. Without idle cores, or ranks
// to pass them on, segments gain nothing.
Bytes Planner::broadcast_segment(const Party& party, Bytes length) const {
  if (has(WEFT_CROWDED) || party.size <= 2 || length <= limits(party).short_vector) return length;
  const Bytes levels = std::bit_width(static_cast<unsigned>(party.size));
  return std::min(std::max(length / (2 * levels), limits(party).short_vector), limits(party).segment);
}

void Planner::pass_down(const Tree& tree, Range data) {
  if (!tree.is_root) draft_.receive(tree.parent, data);
  if (data.length == 0) draft_.wait_for_receives();
  for (const auto& child : tree.children) draft_.send(child.peer, data);
}

}  // namespace weft::classic
