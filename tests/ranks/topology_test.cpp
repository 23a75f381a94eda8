#include <algorithm>
#include <array>
#include <climits>

#include "membership.hpp"

namespace ranks {
namespace {

int topology_of(MPI_Comm comm) {
  int kind = 0;
  MPI_Topo_test(comm, &kind);
  return kind;
}

// Three dimensions over all ranks, of which the first and the last are periodic.
class Grid : public testing::Test {
 protected:
  using Triple = std::array<int, 3>;

  Grid() {
    MPI_Dims_create(size_of(), 3, extents.data());
    MPI_Cart_create(MPI_COMM_WORLD, 3, extents.data(), periodic.data(), 1, &grid);
  }
  ~Grid() override { MPI_Comm_free(&grid); }

  Triple place_of(int rank) const {
    return {rank / extents[2] / extents[1], rank / extents[2] % extents[1], rank % extents[2]};
  }

  int neighbour(int dimension, std::int64_t distance) const {
    Triple place = place_of(rank_in());
    const int extent = extents[dimension];
    const std::int64_t target = place[dimension] + distance;
    place[dimension] = static_cast<int>((target % extent + extent) % extent);
    if (periodic[dimension] == 0 && place[dimension] != target) return MPI_PROC_NULL;
    return ranks_where([&](int rank) { return place_of(rank) == place; }).front();
  }

  Triple extents{};
  const Triple periodic{1, 0, 1};
  MPI_Comm grid = MPI_COMM_NULL;
};

TEST_F(Grid, ADuplicateDescribesItToo) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(grid, &copy);
  std::array<Triple, 3> told{};
  MPI_Cart_get(copy, 3, told[0].data(), told[1].data(), told[2].data());
  EXPECT_EQ(told, (std::array{extents, periodic, place_of(rank_in())}));
  EXPECT_EQ(topology_of(copy), MPI_CART);
  EXPECT_EQ(topology_of(MPI_COMM_WORLD), MPI_UNDEFINED);
  MPI_Comm_free(&copy);
}

TEST_F(Grid, RanksAreInRowMajorOrderAndCoordinatesWrap) {
  for (int rank = 0; rank < size_of(); ++rank) {
    Triple place{};
    MPI_Cart_coords(grid, rank, 3, place.data());
    EXPECT_EQ(place, place_of(rank));
    place[0] -= 5 * extents[0];
    int found = -1;
    MPI_Cart_rank(grid, place.data(), &found);
    EXPECT_EQ(found, rank);
  }
}

TEST_F(Grid, ShiftsByAnyDistance) {
  for (int dimension = 0; dimension < 3; ++dimension) {
    for (const int distance : {0, 1, -1, 2, -7, INT_MAX, INT_MIN}) {
      int source = 0;
      int destination = 0;
      MPI_Cart_shift(grid, dimension, distance, &source, &destination);
      EXPECT_EQ(source, neighbour(dimension, -std::int64_t{distance}));
      EXPECT_EQ(destination, neighbour(dimension, distance));
    }
  }
}

TEST_F(Grid, SubgridsKeepTheFlaggedDimensions) {
  for (int flags = 0; flags < 8; ++flags) {
    const Triple kept{flags & 1, flags & 2, flags & 4};
    MPI_Comm subgrid = MPI_COMM_NULL;
    MPI_Cart_sub(grid, kept.data(), &subgrid);
    int dimensions = -1;
    MPI_Cartdim_get(subgrid, &dimensions);
    EXPECT_EQ(dimensions, 3 - std::ranges::count(kept, 0));
    const auto in_subgrid = [&](int rank) {
      return std::ranges::all_of(first_ranks(3), [&](int dimension) {
        return kept[dimension] != 0 || place_of(rank)[dimension] == place_of(rank_in())[dimension];
      });
    };
    expect_members(subgrid, ranks_where(in_subgrid));
  }
}

TEST_F(Grid, MistakesAreRefused) {
  MPI_Comm_set_errhandler(grid, MPI_ERRORS_RETURN);
  MPI_Comm comm = MPI_COMM_SELF;
  int answer = 0;
  const Triple huge{65536, 65536, 1};
  EXPECT_EQ(class_of(MPI_Cart_create(grid, 3, huge.data(), periodic.data(), 0, &comm)), MPI_ERR_ARG);
  EXPECT_EQ(comm, MPI_COMM_NULL);
  EXPECT_EQ(class_of(MPI_Cart_create(grid, 3, Triple{1, 0, 1}.data(), periodic.data(), 0, &comm)), MPI_ERR_DIMS);
  EXPECT_EQ(class_of(MPI_Cart_rank(grid, huge.data(), &answer)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Cart_shift(grid, 3, 1, &answer, &answer)), MPI_ERR_DIMS);
  EXPECT_EQ(class_of(MPI_Cart_coords(grid, 0, 1, &answer)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Graphdims_get(grid, &answer, &answer)), MPI_ERR_TOPOLOGY);
  const int one = 1;
  EXPECT_EQ(class_of(MPI_Graph_create(grid, 1, &one, &one, 0, &comm)), MPI_ERR_ARG);
}

TEST(Topology, RanksBeyondAGridGetNoCommunicator) {
  MPI_Comm point = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 0, nullptr, nullptr, 0, &point);
  expect_members(point, {0});
  int mapped = 0;
  MPI_Cart_map(MPI_COMM_WORLD, 0, nullptr, nullptr, &mapped);
  EXPECT_EQ(mapped, rank_in() == 0 ? 0 : MPI_UNDEFINED);
}

TEST(Topology, AGraphIsKeptAsGiven) {
  // Each node's neighbours are the nodes before it, and the last rank is left out.
  const int nodes = size_of() - 1;
  Ranks ends;
  Ranks edges;
  for (int node = 0; node < nodes; ++node) {
    std::ranges::copy(first_ranks(node), std::back_inserter(edges));
    ends.push_back(static_cast<int>(edges.size()));
  }
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Graph_create(MPI_COMM_WORLD, nodes, ends.data(), edges.data(), 0, &graph);
  int mapped = 0;
  MPI_Graph_map(MPI_COMM_WORLD, nodes, ends.data(), edges.data(), &mapped);
  EXPECT_EQ(mapped, rank_in() < nodes ? rank_in() : MPI_UNDEFINED);
  if (graph != MPI_COMM_NULL) {
    EXPECT_EQ(topology_of(graph), MPI_GRAPH);
    int node_count = 0;
    int count = 0;
    MPI_Graphdims_get(graph, &node_count, &count);
    Ranks told_ends(node_count);
    Ranks told(count);
    MPI_Graph_get(graph, node_count, count, told_ends.data(), told.data());
    EXPECT_EQ(told_ends, ends);
    EXPECT_EQ(told, edges);
    MPI_Graph_neighbors_count(graph, rank_in(), &count);
    told.resize(count);
    MPI_Graph_neighbors(graph, rank_in(), count, told.data());
    EXPECT_EQ(told, first_ranks(rank_in()));
  }
  expect_members(graph, first_ranks(nodes));
}

// The sources, their weights, the destinations and theirs. Frees the communicator.
std::array<Ranks, 4> take_neighbours(MPI_Comm graph) {
  EXPECT_EQ(topology_of(graph), MPI_DIST_GRAPH);
  int in = 0;
  int out = 0;
  int weighted = 0;
  MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
  std::array<Ranks, 4> lists{Ranks(in), Ranks(in * weighted), Ranks(out), Ranks(out * weighted)};
  MPI_Dist_graph_neighbors(graph, in, lists[0].data(), lists[1].data(), out, lists[2].data(), lists[3].data());
  MPI_Comm_free(&graph);
  return lists;
}

TEST(Topology, AdjacentEdgesKeepTheirOrder) {
  const Ranks sources{(rank_in() + size_of() - 1) % size_of(), rank_in()};
  const Ranks destinations{rank_in(), (rank_in() + 1) % size_of()};
  const Ranks weights{4, 4};
  for (const int* given : {weights.data(), static_cast<const int*>(MPI_UNWEIGHTED)}) {
    MPI_Comm graph = MPI_COMM_NULL;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, sources.data(), given, 2, destinations.data(), given,
                                   MPI_INFO_NULL, 0, &graph);
    const Ranks kept = given == MPI_UNWEIGHTED ? Ranks{} : weights;
    EXPECT_EQ(take_neighbours(graph), (std::array{sources, kept, destinations, kept}));
  }
}

TEST(Topology, EdgesThatOneRankGivesReachBothTheirEnds) {
  // The last rank gives an edge from each rank to itself and all before it, weighted by both ends.
  const auto weight = [](int from, int to) { return 100 * from + to; };
  Ranks degrees;
  Ranks destinations;
  Ranks weights;
  std::array<Ranks, 4> expected;
  for (int from = 0; from < size_of(); ++from) {
    degrees.push_back(from + 1);
    for (int to = 0; to <= from; ++to) {
      destinations.push_back(to);
      weights.push_back(weight(from, to));
      if (to == rank_in()) expected[0].push_back(from), expected[1].push_back(weights.back());
      if (from == rank_in()) expected[2].push_back(to), expected[3].push_back(weights.back());
    }
  }
  const bool gives = rank_in() == size_of() - 1;
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Dist_graph_create(MPI_COMM_WORLD, gives ? size_of() : 0, first_ranks(size_of()).data(), degrees.data(),
                        destinations.data(), gives ? weights.data() : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &graph);
  EXPECT_EQ(take_neighbours(graph), expected);
}

}  // namespace
}  // namespace ranks
