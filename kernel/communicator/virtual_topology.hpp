// VirtualTopology is the grid or graph that a program has laid over a communicator, as one of its ranks sees it.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "kernel/communicator/grid.hpp"
#include "kernel/object/object.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

// Every rank holds the whole graph.
struct Graph {
  int size() const { return static_cast<int>(ends.size()); }
  std::span<const int> neighbours_of(Rank rank) const {
    const int begin = rank == Rank{0} ? 0 : ends[number(rank) - 1];
    return std::span(edges).subspan(begin, ends[number(rank)] - begin);
  }

  std::vector<int> ends;  // of each rank's neighbours in `edges`
  std::vector<int> edges;
};

// A rank holds only its own edges.
struct DistributedGraph {
  bool weighted = false;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

// Immutable once a communicator has it, so duplicates share it.
struct VirtualTopology : Object {
  Neighbours neighbours() const { return {sources, destinations, std::holds_alternative<Grid>(shape)}; }

  std::variant<Grid, Graph, DistributedGraph> shape;
  // This rank's neighbours, which may repeat. On a grid both lists have the lower and then the upper neighbour in each
  // dimension, with MPI_PROC_NULL beyond an edge.
  std::vector<int> sources;
  std::vector<int> destinations;
};

}  // namespace weft
