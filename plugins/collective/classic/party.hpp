// Party is the ranks that one algorithm runs over, numbered from 0, and the shapes that algorithms arrange them in.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::classic {

struct Party {
  int size;
  int me;                    // negative if this rank is not a member
  int first = 0;             // members are consecutive peers from here,
  std::vector<int> members;  // unless they are listed

  int peer(int member) const { return members.empty() ? first + member : members[member]; }
  // The member that is `distance` places after or before this one, around a ring.
  int after(std::int64_t distance) const { return static_cast<int>((me + distance) % size); }
  int before(std::int64_t distance) const { return after(size - distance); }
};

// A group as the ranks of this node, and one leader for each node. The root leads its node.
struct Tiers {
  Tiers(const Party& group, const std::int32_t* nodes, int root);

  Party node{};
  int leader = 0;  // as a member of `node`
  Party leaders{};
  int root_node = 0;
};

// This rank's place in a k-nomial tree. A subtree is `extent` consecutive members from its top, around the ring.
struct Tree {
  struct Child {
    int peer;
    int distance;
    int extent;
  };

  Tree(const Party& party, int root, int radix);

  bool is_root = true;
  int parent = 0;  // a peer
  int extent = 0;
  std::vector<Child> children;  // the furthest first
};

}  // namespace weft::classic
