#include "kernel/api/mpi/topology.hpp"

#include <algorithm>
#include <array>

#include "kernel/api/mpi/check.hpp"
#include "kernel/communicator/arrange.hpp"
#include "kernel/communicator/balance.hpp"

namespace weft::mpi {
namespace {

template <class Shape>
Result<const Shape*> shape_of(const Communicator& comm, const char* kind) {
  const Shape* shape = comm.topology() != nullptr ? std::get_if<Shape>(&comm.topology()->shape) : nullptr;
  if (shape == nullptr) return fail(MPI_ERR_TOPOLOGY, "the communicator has no {} topology", kind);
  return shape;
}

auto grid_of(const Communicator& comm) { return shape_of<Grid>(comm, "Cartesian"); }
auto graph_of(const Communicator& comm) { return shape_of<Graph>(comm, "graph"); }
auto distributed_graph_of(const Communicator& comm) { return shape_of<DistributedGraph>(comm, "distributed graph"); }

// The program's array that has an element for each dimension.
Result<std::span<const int>> per_dimension(const Grid& grid, const int* values, const char* name) {
  WEFT_TRY(check::array(values, grid.dimension_count(), name));
  return std::span(values, grid.dimension_count());
}

int rank_among_first(int size, const Communicator& comm) {
  return number(comm.rank()) < size ? number(comm.rank()) : MPI_UNDEFINED;
}

void copy_what_fits(std::span<const int> from, std::span<int> to) {
  std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
}

Result<> check_weights(const int* weights, Count count, const char* name) {
  if (weights == MPI_WEIGHTS_EMPTY && count > 0) {
    return fail(MPI_ERR_ARG, "{} is MPI_WEIGHTS_EMPTY, but there are {} edges", name, count);
  }
  return check::array(weights, count, name);
}

int weight_at(const int* weights, std::size_t index) { return weights == MPI_UNWEIGHTED ? 0 : weights[index]; }

Result<> give_weights(std::span<const int> from, int* to, std::size_t room, const char* name) {
  if (to == MPI_UNWEIGHTED) return {};
  const std::span<const int> fitting = from.first(std::min(from.size(), room));
  WEFT_TRY(check_weights(to, std::ssize(fitting), name));
  std::ranges::copy(fitting, to);
  return {};
}

Ref<Communicator> with_hints(Ref<Communicator> comm, const Info& hints) {
  comm->hints().update(hints);
  return comm;
}

}  // namespace

Result<int> topo_test(const Communicator& comm) {
  constexpr std::array<int, 3> kind_of_shape{MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH};
  return comm.topology() != nullptr ? kind_of_shape[comm.topology()->shape.index()] : int{MPI_UNDEFINED};
}

Result<> dims_create(int size, std::span<int> extents) { return balance(size, extents); }

Result<Ref<Communicator>> cart_create(Communicator& comm, std::span<const int> extents, std::span<const int> periodic,
                                      bool /*reorder*/) {
  WEFT_TRY(comm.check_intra());
  return arrange_as_grid(comm, WEFT_TRY(Grid::make(extents, periodic, comm.size())));
}

Result<int> cart_map(const Communicator& comm, std::span<const int> extents, std::span<const int> periodic) {
  WEFT_TRY(comm.check_intra());
  return rank_among_first(WEFT_TRY(Grid::make(extents, periodic, comm.size())).size(), comm);
}

Result<Ref<Communicator>> cart_sub(Communicator& comm, const int* kept) {
  const Grid& grid = *WEFT_TRY(grid_of(comm));
  return arrange_as_subgrid(comm, grid, WEFT_TRY(per_dimension(grid, kept, "remain_dims")));
}

Result<int> cartdim_get(const Communicator& comm) { return WEFT_TRY(grid_of(comm))->dimension_count(); }

Result<> cart_get(const Communicator& comm, std::span<int> extents, std::span<int> periodic,
                  std::span<int> coordinates) {
  const Grid& grid = *WEFT_TRY(grid_of(comm));
  WEFT_TRY(cart_coords(comm, comm.rank(), coordinates));
  for (int index = 0; index < grid.dimension_count(); ++index) {
    extents[index] = grid.dimensions()[index].extent;
    periodic[index] = grid.dimensions()[index].periodic ? 1 : 0;
  }
  return {};
}

Result<> cart_coords(const Communicator& comm, Rank rank, std::span<int> coordinates) {
  const Grid& grid = *WEFT_TRY(grid_of(comm));
  if (std::ssize(coordinates) < grid.dimension_count()) {
    return fail(MPI_ERR_ARG, "maxdims is {}, but the grid has {} dimensions", coordinates.size(),
                grid.dimension_count());
  }
  for (int index = 0; index < grid.dimension_count(); ++index) coordinates[index] = grid.coordinate(rank, index);
  return {};
}

Result<int> cart_rank(const Communicator& comm, const int* coordinates) {
  const Grid& grid = *WEFT_TRY(grid_of(comm));
  const std::span<const int> place = WEFT_TRY(per_dimension(grid, coordinates, "coords"));
  return number(WEFT_TRY(grid.rank_at(place)));
}

Result<> cart_shift(const Communicator& comm, int dimension, int distance, int& source, int& destination) {
  const Grid& grid = *WEFT_TRY(grid_of(comm));
  if (dimension < 0 || dimension >= grid.dimension_count()) {
    return fail(MPI_ERR_DIMS, "direction is {}, but the grid has {} dimensions", dimension, grid.dimension_count());
  }
  source = number(grid.shifted(comm.rank(), dimension, -std::int64_t{distance}));
  destination = number(grid.shifted(comm.rank(), dimension, distance));
  return {};
}

Result<Ref<Communicator>> graph_create(Communicator& comm, std::span<const int> ends, const int* edges,
                                       bool /*reorder*/) {
  WEFT_TRY(comm.check_intra());
  return arrange_as_graph(comm, WEFT_TRY(make_graph(ends, edges, comm.size())));
}

Result<int> graph_map(const Communicator& comm, std::span<const int> ends, const int* edges) {
  WEFT_TRY(comm.check_intra());
  return rank_among_first(WEFT_TRY(make_graph(ends, edges, comm.size())).size(), comm);
}

Result<> graphdims_get(const Communicator& comm, int& nodes, int& edges) {
  const Graph& graph = *WEFT_TRY(graph_of(comm));
  nodes = graph.size();
  edges = static_cast<int>(graph.edges.size());
  return {};
}

Result<> graph_get(const Communicator& comm, std::span<int> ends, std::span<int> edges) {
  const Graph& graph = *WEFT_TRY(graph_of(comm));
  copy_what_fits(graph.ends, ends);
  copy_what_fits(graph.edges, edges);
  return {};
}

Result<int> graph_neighbors_count(const Communicator& comm, Rank rank) {
  return static_cast<int>(WEFT_TRY(graph_of(comm))->neighbours_of(rank).size());
}

Result<> graph_neighbors(const Communicator& comm, Rank rank, std::span<int> neighbours) {
  copy_what_fits(WEFT_TRY(graph_of(comm))->neighbours_of(rank), neighbours);
  return {};
}

Result<Ref<Communicator>> dist_graph_create(Communicator& comm, std::span<const int> sources,
                                            std::span<const int> degrees, const int* destinations, const int* weights,
                                            const Info& hints, bool /*reorder*/) {
  WEFT_TRY(comm.check_intra());
  Count total = 0;
  for (const int degree : degrees) total += WEFT_TRY(check::natural(degree, "an element of degrees"));
  WEFT_TRY(check::array(destinations, total, "destinations"));
  WEFT_TRY(check_weights(weights, total, "weights"));
  std::vector<Edge> edges;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    for (int edge = 0; edge < degrees[index]; ++edge) {
      edges.push_back({sources[index], destinations[edges.size()], weight_at(weights, edges.size())});
    }
  }
  return with_hints(WEFT_TRY(arrange_by_any_edges(comm, edges, weights != MPI_UNWEIGHTED)), hints);
}

Result<Ref<Communicator>> dist_graph_create_adjacent(Communicator& comm, std::span<const int> sources,
                                                     const int* source_weights, std::span<const int> destinations,
                                                     const int* destination_weights, const Info& hints,
                                                     bool /*reorder*/) {
  WEFT_TRY(comm.check_intra());
  WEFT_TRY(check_weights(source_weights, std::ssize(sources), "sourceweights"));
  WEFT_TRY(check_weights(destination_weights, std::ssize(destinations), "destweights"));
  const int own = number(comm.rank());
  std::vector<Edge> incoming;
  std::vector<Edge> outgoing;
  for (const int rank : sources) incoming.push_back({rank, own, weight_at(source_weights, incoming.size())});
  for (const int rank : destinations) outgoing.push_back({own, rank, weight_at(destination_weights, outgoing.size())});
  const bool weighted = source_weights != MPI_UNWEIGHTED || destination_weights != MPI_UNWEIGHTED;
  return with_hints(WEFT_TRY(arrange_by_own_edges(comm, incoming, outgoing, weighted)), hints);
}

Result<> dist_graph_neighbors_count(const Communicator& comm, int& sources, int& destinations, int& weighted) {
  weighted = WEFT_TRY(distributed_graph_of(comm))->weighted ? 1 : 0;
  sources = static_cast<int>(comm.topology()->sources.size());
  destinations = static_cast<int>(comm.topology()->destinations.size());
  return {};
}

Result<> dist_graph_neighbors(const Communicator& comm, std::span<int> sources, int* source_weights,
                              std::span<int> destinations, int* destination_weights) {
  const DistributedGraph& graph = *WEFT_TRY(distributed_graph_of(comm));
  copy_what_fits(comm.topology()->sources, sources);
  copy_what_fits(comm.topology()->destinations, destinations);
  WEFT_TRY(give_weights(graph.source_weights, source_weights, sources.size(), "sourceweights"));
  return give_weights(graph.destination_weights, destination_weights, destinations.size(), "destweights");
}

}  // namespace weft::mpi
