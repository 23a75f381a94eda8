// Party is the ranks that one algorithm runs over, numbered from 0, and Tree a shape that algorithms arrange them in.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace weft::classic {

struct Party {
  int size;
  int me;  // negative if this rank is not a member
  bool spans_nodes = false;
  std::function<int(int member)> peers = nullptr;  // null if members have their peers' numbers

  int peer(int member) const { return peers ? peers(member) : member; }
  // The member that is `distance` places after or before this one, around a ring.
  int after(std::int64_t distance) const { return static_cast<int>((me + distance) % size); }
  int before(std::int64_t distance) const { return after(size - distance); }

  // `count` members, `stride` apart from `first` on. This party must outlive it.
  Party slice(int first, int count, int stride = 1) const;
};

// This rank's place in a tree.
struct Tree {
  // In a k-nomial tree, a subtree is `extent` consecutive members from its top, around the ring.
  struct Child {
    int peer;
    int distance;
    int extent;
  };

  // Reaches all in the least time with one message. Its children come furthest first.
  static Tree k_nomial(const Party& party, int root, int radix);
  // No member has more than `fanout` children, so a stream of messages flows through it fastest. One makes a chain.
  static Tree pipeline(const Party& party, int root, int fanout);

  bool is_root = true;
  int parent = 0;  // a peer
  int extent = 0;
  std::vector<Child> children;
};

}  // namespace weft::classic
