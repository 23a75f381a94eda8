// VirtualTopology is the grid or graph that a program has laid over a communicator, as one of its ranks sees it.
#pragma once

#include <variant>
#include <vector>

#include "kernel/object/object.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

// Ranks are numbered in row-major order.
struct Cartesian {
  struct Dimension {
    int extent;
    bool periodic;
  };
  std::vector<Dimension> dimensions;
};

// Every rank holds the whole graph. The neighbours of rank r end at edges[ends[r]].
struct Graph {
  std::vector<int> ends;
  std::vector<int> edges;
};

struct DistributedGraph {
  bool weighted = false;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

// Immutable once a communicator has it, so duplicates share it.
struct VirtualTopology : Object {
  std::variant<Cartesian, Graph, DistributedGraph> shape;
  // This rank's neighbours, which may repeat. On a grid both lists have the lower and then the upper neighbour in each
  // dimension, with MPI_PROC_NULL beyond an edge.
  std::vector<int> sources;
  std::vector<int> destinations;

  Neighbours neighbours() const { return {sources, destinations, std::holds_alternative<Cartesian>(shape)}; }
};

}  // namespace weft
