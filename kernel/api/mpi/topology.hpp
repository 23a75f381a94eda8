// The entry points for virtual topologies. Ranks are never reordered, which the standard allows.
#pragma once

#include <span>

#include "kernel/communicator/communicator.hpp"

namespace weft::mpi {

Result<int> topo_test(const Communicator& comm);

Result<> dims_create(int size, std::span<int> extents);
Result<Ref<Communicator>> cart_create(Communicator& comm, std::span<const int> extents, std::span<const int> periodic,
                                      bool reorder);
Result<int> cart_map(const Communicator& comm, std::span<const int> extents, std::span<const int> periodic);
Result<Ref<Communicator>> cart_sub(Communicator& comm, const int* kept);
Result<int> cartdim_get(const Communicator& comm);
Result<> cart_get(const Communicator& comm, std::span<int> extents, std::span<int> periodic,
                  std::span<int> coordinates);
Result<> cart_coords(const Communicator& comm, Rank rank, std::span<int> coordinates);
Result<int> cart_rank(const Communicator& comm, const int* coordinates);
Result<> cart_shift(const Communicator& comm, int dimension, int distance, int& source, int& destination);

Result<Ref<Communicator>> graph_create(Communicator& comm, std::span<const int> ends, const int* edges, bool reorder);
Result<int> graph_map(const Communicator& comm, std::span<const int> ends, const int* edges);
Result<> graphdims_get(const Communicator& comm, int& nodes, int& edges);
Result<> graph_get(const Communicator& comm, std::span<int> ends, std::span<int> edges);
Result<int> graph_neighbors_count(const Communicator& comm, Rank rank);
Result<> graph_neighbors(const Communicator& comm, Rank rank, std::span<int> neighbours);

Result<Ref<Communicator>> dist_graph_create(Communicator& comm, std::span<const int> sources,
                                            std::span<const int> degrees, const int* destinations, const int* weights,
                                            const Info& hints, bool reorder);
Result<Ref<Communicator>> dist_graph_create_adjacent(Communicator& comm, std::span<const int> sources,
                                                     const int* source_weights, std::span<const int> destinations,
                                                     const int* destination_weights, const Info& hints, bool reorder);
Result<> dist_graph_neighbors_count(const Communicator& comm, int& sources, int& destinations, int& weighted);
Result<> dist_graph_neighbors(const Communicator& comm, std::span<int> sources, int* source_weights,
                              std::span<int> destinations, int* destination_weights);

}  // namespace weft::mpi
