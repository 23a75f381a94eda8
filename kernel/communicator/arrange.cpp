#include "kernel/communicator/arrange.hpp"

#include <algorithm>
#include <numeric>

#include "kernel/communicator/derive.hpp"
#include "kernel/group/algebra.hpp"
#include "kernel/schedule/collectives.hpp"

namespace weft {
namespace {

// `describe` fills in the topology as the given rank of the new communicator sees it.
Result<Ref<Communicator>> arrange(Communicator& parent, Group& group, auto describe) {
  Ref<Communicator> child = WEFT_TRY(derive(parent, group));
  if (child) {
    auto topology = make<VirtualTopology>();
    describe(*topology, child->rank());
    child->set_topology(std::move(topology));
  }
  return child;
}

Result<Ref<Communicator>> lay_grid(Communicator& parent, Group& group, Grid& grid) {
  return arrange(parent, group, [&](VirtualTopology& topology, Rank rank) {
    for (int dimension = 0; dimension < grid.dimension_count(); ++dimension) {
      for (const int step : {-1, 1}) topology.sources.push_back(number(grid.shifted(rank, dimension, step)));
    }
    topology.destinations = topology.sources;
    topology.shape = std::move(grid);
  });
}

Result<> check_edges(const Group& group, std::span<const Edge> edges) {
  for (const Edge& edge : edges) {
    WEFT_TRY(group.check(Rank{edge.source}));
    WEFT_TRY(group.check(Rank{edge.destination}));
    if (edge.weight < 0) {
      return fail(MPI_ERR_ARG, "the edge from rank {} to rank {} has the negative weight {}", edge.source,
                  edge.destination, edge.weight);
    }
  }
  return {};
}

// Sends each edge to the ranks at its ends. Both get the edges between them in the same order.
Result<std::vector<Edge>> deliver(Communicator& parent, std::span<const Edge> edges) {
  std::vector<std::pair<int, Edge>> addressed;
  for (const Edge& edge : edges) {
    addressed.emplace_back(edge.source, edge);
    if (edge.destination != edge.source) addressed.emplace_back(edge.destination, edge);
  }
  std::ranges::stable_sort(addressed, {}, &std::pair<int, Edge>::first);

  std::vector<Edge> sent;
  std::vector<Bytes> sent_sizes(parent.size());
  for (const auto& [rank, edge] : addressed) {
    sent.push_back(edge);
    sent_sizes[rank] += sizeof edge;
  }
  std::vector<Bytes> received_sizes(parent.size());
  WEFT_TRY(alltoall(parent.team(), sent_sizes.data(), received_sizes.data(), sizeof(Bytes)));
  std::vector<Edge> received(std::accumulate(received_sizes.begin(), received_sizes.end(), Bytes{0}) / sizeof(Edge));
  WEFT_TRY(alltoallv(parent.team(), sent.data(), sent_sizes, received.data(), received_sizes));
  return received;
}

}  // namespace

Result<Ref<Communicator>> arrange_as_grid(Communicator& parent, Grid grid) {
  return lay_grid(parent, *front(parent.group(), grid.size()), grid);
}

Result<Ref<Communicator>> arrange_as_subgrid(Communicator& parent, const Grid& grid, std::span<const int> kept) {
  Grid subgrid = grid.subgrid(kept);
  return lay_grid(parent, *WEFT_TRY(include(parent.group(), grid.subgrid_ranks(kept, parent.rank()))), subgrid);
}

Result<Graph> make_graph(std::span<const int> ends, const int* edges, int processes) {
  if (std::ssize(ends) > processes) {
    return fail(MPI_ERR_ARG, "the graph has {} nodes, but the communicator has {} processes", ends.size(), processes);
  }
  int edge_count = 0;
  for (const int end : ends) {
    if (end < edge_count) return fail(MPI_ERR_ARG, "the index of the graph falls from {} to {}", edge_count, end);
    edge_count = end;
  }
  if (edge_count > 0 && edges == nullptr) return fail(MPI_ERR_ARG, "the array of {} edges is null", edge_count);
  Graph graph{{ends.begin(), ends.end()}, {edges, edges + edge_count}};
  for (const int node : graph.edges) {
    if (node < 0 || node >= graph.size()) {
      return fail(MPI_ERR_ARG, "an edge leads to node {}, but the graph has {} nodes", node, graph.size());
    }
  }
  return graph;
}

Result<Ref<Communicator>> arrange_as_graph(Communicator& parent, Graph graph) {
  return arrange(parent, *front(parent.group(), graph.size()), [&](VirtualTopology& topology, Rank rank) {
    const std::span<const int> neighbours = graph.neighbours_of(rank);
    topology.sources.assign(neighbours.begin(), neighbours.end());
    topology.destinations = topology.sources;
    topology.shape = std::move(graph);
  });
}

Result<Ref<Communicator>> arrange_by_own_edges(Communicator& parent, std::span<const Edge> incoming,
                                               std::span<const Edge> outgoing, bool weighted) {
  WEFT_TRY(check_edges(parent.group(), incoming));
  WEFT_TRY(check_edges(parent.group(), outgoing));
  return arrange(parent, parent.group(), [&](VirtualTopology& topology, Rank /*rank*/) {
    auto& graph = topology.shape.emplace<DistributedGraph>();
    graph.weighted = weighted;
    for (const Edge& edge : incoming) {
      topology.sources.push_back(edge.source);
      if (weighted) graph.source_weights.push_back(edge.weight);
    }
    for (const Edge& edge : outgoing) {
      topology.destinations.push_back(edge.destination);
      if (weighted) graph.destination_weights.push_back(edge.weight);
    }
  });
}

Result<Ref<Communicator>> arrange_by_any_edges(Communicator& parent, std::span<const Edge> edges, bool weighted) {
  WEFT_TRY(check_edges(parent.group(), edges));
  std::vector<Edge> incoming;
  std::vector<Edge> outgoing;
  for (const Edge& edge : WEFT_TRY(deliver(parent, edges))) {
    if (Rank{edge.destination} == parent.rank()) incoming.push_back(edge);
    if (Rank{edge.source} == parent.rank()) outgoing.push_back(edge);
  }
  return arrange_by_own_edges(parent, incoming, outgoing, weighted);
}

}  // namespace weft
