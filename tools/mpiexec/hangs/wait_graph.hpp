// WaitGraph tells who waits for whom. A group that many ranks wait for is one node, so it grows no faster than the job.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::launch {

class WaitGraph {
 public:
  enum class Kind : std::uint8_t {
    rank,     // goes on once any of its inputs does; so never if it has none
    all_of,   // ranks, as for a collective; so at once if it has none
    one_of,   // ranks, as for MPI_ANY_SOURCE
    unknown,  // the same, but it is no more than a guess
  };

  // The first nodes are the ranks.
  explicit WaitGraph(int ranks) : nodes_(ranks) {}

  int add_group(Kind kind, std::vector<int> ranks);
  void add_alternative(int rank, int node) { nodes_[rank].inputs.push_back(node); }
  // It needs nobody.
  void set_free(int rank) { nodes_[rank].free = true; }

  // By node.
  std::vector<bool> stuck() const;
  // Stuck ranks, each of which waits for the next, from the least on. Empty if there are none.
  std::vector<int> cycle() const;

 private:
  struct Node {
    Kind kind = Kind::rank;
    bool free = false;
    std::vector<int> inputs;
  };

  std::vector<std::vector<int>> edges(const std::vector<bool>& stuck, bool with_wildcards) const;

  std::vector<Node> nodes_;
};

}  // namespace weft::launch
