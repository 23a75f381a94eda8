// Barrier and broadcast. A broadcast of no bytes is a signal: nobody gets past it before the root has come to it.
#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {

void Planner::barrier() {
  if (lists_.nodes == nullptr) return barrier(group_);
  const Tiers tiers(group_, lists_.nodes, 0);
  arrive(tiers.node);
  if (tiers.leaders.me >= 0) barrier(tiers.leaders);
  broadcast(tiers.node, 0, {});
}

void Planner::barrier(const Party& party) {
  if (has(WEFT_CROWDED) && party.size > 2) {
    arrive(party);
    return broadcast(party, 0, {});
  }
  // Dissemination: after each round, a rank has heard from `radix` times as many of those before it.
  for (std::int64_t heard = 1; heard < party.size; heard *= radix()) {
    const std::int64_t end = std::min<std::int64_t>(heard * radix(), party.size);
    for (auto distance = heard; distance < end; distance += heard) draft_.send(party.peer(party.after(distance)));
    for (auto distance = heard; distance < end; distance += heard) draft_.receive(party.peer(party.before(distance)));
    draft_.wait_for_receives();
  }
}

// Member 0 gets past this only when all have come to it.
void Planner::arrive(const Party& party) {
  const Tree tree(party, 0, radix());
  for (const auto& child : tree.children) draft_.receive(child.peer);
  draft_.wait_for_receives();
  if (!tree.is_root) draft_.send(tree.parent);
}

void Planner::broadcast(int root, Range data) {
  if (lists_.nodes == nullptr) return broadcast(group_, root, data);
  const Tiers tiers(group_, lists_.nodes, root);
  if (tiers.leaders.me >= 0) broadcast(tiers.leaders, tiers.root_node, data);
  broadcast(tiers.node, tiers.leader, data);
}

void Planner::broadcast(const Party& party, int root, Range data) {
  const auto pass_down = [&](const Tree& tree, Range range) {
    if (!tree.is_root) draft_.receive(tree.parent, range);
    draft_.wait_for_receives();
    for (const auto& child : tree.children) draft_.send(child.peer, range);
  };

  // Without idle cores, spreading the copies over the ranks gains nothing.
  if (party.size <= 3 || has(WEFT_CROWDED) || data.length <= tuning_.short_vector) {
    pass_down(Tree(party, root, radix()), data);
  } else if (data.length / party.size < tuning_.segment) {
    const Tree binomial(party, root, 2);
    for_each_segment(data.length, 1, [&](Part part) { pass_down(binomial, data[part]); });
  } else {
    // Each rank gets a piece from the root, and the pieces go round a ring that leaves the root out.
    Party ring{party.size - 1, party.me == root ? -1 : party.before(root) - 1};
    for (int member = 1; member < party.size; ++member)
      ring.members.push_back(party.peer((root + member) % party.size));
    const Blocks pieces(data, ring.size, element_);
    if (party.me == root) return send_to_each(ring, pieces);
    draft_.receive(party.peer(root), pieces[ring.me]);
    allgather_by_ring(ring, pieces[ring.me], pieces);
  }
}

}  // namespace weft::classic
