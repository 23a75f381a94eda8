// A group as its nodes divide it, however its ranks are placed on them.
#pragma once

#include <vector>

#include "plugins/collective/classic/draft.hpp"
#include "plugins/collective/classic/party.hpp"
#include "schemas/distribution.hpp"

namespace weft::classic {

// The ranks of this node, and one leader for each node. The root leads its node, and the first rank any other.
struct Tiers {
  Tiers(const Distribution& nodes, int me, int root);

  bool leads() const { return leaders.me >= 0; }

  int here;
  int root_node;
  Party node{};
  int leader = 0;  // as a member of `node`
  Party leaders{};
};

// All ranks, node after node. Unlike Tiers, it takes as long to make as the group is large.
struct NodeOrder {
  explicit NodeOrder(const Distribution& nodes);

  int node_count() const { return static_cast<int>(starts.size()) - 1; }
  int size_of(int node) const { return starts[node + 1] - starts[node]; }
  int rank_on(int node, int index) const { return ranks[starts[node] + index]; }

  std::vector<int> ranks;
  std::vector<int> starts;  // of each node in `ranks`, and of their end
};

// A block for each rank, laid node after node: where they are, if that is how they lie, and else in scratch.
class ByNode {
 public:
  // The draft and the blocks must outlive it. Unless they are `held`, only their sizes count.
  ByNode(Draft& draft, const Distribution& nodes, const Blocks& blocks, bool held = true);

  // One block for each node, and one for each rank of a node.
  Blocks nodes() const;
  Blocks ranks_of(int node) const;

  void pack() const;
  void unpack() const;

 private:
  Draft& draft_;
  const Blocks& blocks_;
  NodeOrder order_;
  Blocks places_;
};

}  // namespace weft::classic
