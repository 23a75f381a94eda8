#include "plugins/collective/classic/tiers.hpp"

#include <algorithm>
#include <numeric>

namespace weft::classic {

Tiers::Tiers(const Distribution& nodes, int me, int root) : here(nodes.node_of(me)), root_node(nodes.node_of(root)) {
  std::vector<int> mates = nodes.ranks_on(here);
  const auto member = [&](int rank) { return static_cast<int>(std::ranges::find(mates, rank) - mates.begin()); };
  if (here == root_node) leader = member(root);
  node = {static_cast<int>(mates.size()), member(me)};
  node.peers = [mates = std::move(mates)](int index) { return mates[index]; };
  leaders = {nodes.node_count(), node.me == leader ? here : -1, true,
             [nodes, root, own = root_node](int index) { return index == own ? root : nodes.first_rank(index); }};
}

NodeOrder::NodeOrder(const Distribution& nodes) : ranks(nodes.size()), starts(nodes.node_count() + 1) {
  for (int rank = 0; rank < nodes.size(); ++rank) ++starts[nodes.node_of(rank) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  for (int rank = 0; rank < nodes.size(); ++rank) ranks[next[nodes.node_of(rank)]++] = rank;
}

ByNode::ByNode(Draft& draft, const Distribution& nodes, const Blocks& blocks, bool held)
    : draft_(draft), blocks_(blocks), order_(nodes) {
  const Range all = !held || (!blocks.listed() && nodes.consecutive()) ? blocks.whole() : draft.scratch(blocks.total());
  places_ = Blocks::sized(all.place, blocks.count(), [&](int place) { return blocks[order_.ranks[place]].length; });
}

Blocks ByNode::nodes() const {
  return Blocks::sized(places_.whole().place, order_.node_count(),
                       [&](int node) { return places_.part(order_.starts[node], order_.size_of(node)).length; });
}

Blocks ByNode::ranks_of(int node) const {
  const int start = order_.starts[node];
  return Blocks::sized(places_[start].place, order_.size_of(node),
                       [&](int index) { return places_[start + index].length; });
}

void ByNode::pack() const {
  for (int place = 0; place < places_.count(); ++place) draft_.copy(places_[place], blocks_[order_.ranks[place]]);
}

void ByNode::unpack() const {
  for (int place = 0; place < places_.count(); ++place) draft_.copy(blocks_[order_.ranks[place]], places_[place]);
}

}  // namespace weft::classic
