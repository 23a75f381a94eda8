// NodeLayout divides a job's ranks into nodes: runs of consecutive ranks that share memory.
#pragma once

#include <algorithm>

namespace weft::launch {

struct NodeLayout {
  NodeLayout(int size, int split_host)
      : size(size), ranks_per_node(split_host > 0 ? std::min(split_host, size) : size) {}

  bool several() const { return ranks_per_node < size; }
  int node_of(int rank) const { return rank / ranks_per_node; }
  // The first rank of its node, and how many that has.
  int first_beside(int rank) const { return node_of(rank) * ranks_per_node; }
  int count_beside(int rank) const { return std::min(ranks_per_node, size - first_beside(rank)); }

  int size;
  int ranks_per_node;
};

}  // namespace weft::launch
