// Makes communicators that have a virtual topology. Ranks keep their order, and those left over get null.
#pragma once

#include <span>

#include "kernel/communicator/communicator.hpp"

namespace weft {

Result<Ref<Communicator>> arrange_as_grid(Communicator& parent, Grid grid);
// One communicator for each subgrid of the dimensions that are flagged. `grid` is the parent's.
Result<Ref<Communicator>> arrange_as_subgrid(Communicator& parent, const Grid& grid, std::span<const int> kept);

// Fails unless `ends` and `edges` describe a graph of at most `processes` nodes.
Result<Graph> make_graph(std::span<const int> ends, const int* edges, int processes);
Result<Ref<Communicator>> arrange_as_graph(Communicator& parent, Graph graph);

struct Edge {
  int source;
  int destination;
  int weight;
};

// Each rank gives its own edges, and keeps their order.
Result<Ref<Communicator>> arrange_by_own_edges(Communicator& parent, std::span<const Edge> incoming,
                                               std::span<const Edge> outgoing, bool weighted);
// Each rank gives any edges of the graph.
Result<Ref<Communicator>> arrange_by_any_edges(Communicator& parent, std::span<const Edge> edges, bool weighted);

}  // namespace weft
