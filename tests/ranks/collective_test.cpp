// The collectives that only move data.
#include <sched.h>
#include <unistd.h>

#include <array>
#include <random>

#include "collective_forms.hpp"

namespace ranks {
namespace {

IN_EVERY_FORM(Movement);

// Blocks of uneven lengths in reverse rank order, with a gap after each.
struct Uneven {
  Uneven(int size, auto length_of) : counts(size), displacements(size) {
    for (int rank = size - 1; rank >= 0; --rank) {
      counts[rank] = length_of(rank);
      displacements[rank] = total;
      total += counts[rank] + 1;
    }
  }

  Ints filled(auto block_of) const {
    Ints all(total, -1);
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      const Ints values = block_of(static_cast<int>(rank), counts[rank]);
      std::copy(values.begin(), values.end(), all.begin() + displacements[rank]);
    }
    return all;
  }

  Ints counts;
  Ints displacements;
  int total = 0;
};

// A short one is over when it has been started, unless another rank is late or an earlier one is still under way.
TEST(Forms, MayBeMixedByRanksThatAreInStepOrNot) {
  const int rank = ranks::rank_in();
  const int size = ranks::size_of();
  std::mt19937 shared(1);
  std::mt19937 own(rank);
  int mine = 0;
  std::array<int, 3> sums{};
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Allreduce_init(&mine, &sums[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
  for (int turn = 0; turn < 300; ++turn) {
    const unsigned forms = shared() % 8;
    mine = turn + rank;
    sums.fill(-1);
    if (own() % 32 == 0) usleep(100);
    if ((forms & 1) != 0) MPI_Start(&requests[0]);
    if ((forms & 2) != 0) MPI_Iallreduce(&mine, &sums[1], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[1]);
    if ((forms & 4) != 0) MPI_Allreduce(&mine, &sums[2], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Status status{};
    for (MPI_Request& request : requests) MPI_Wait(&request, turn % 3 == 0 ? &status : MPI_STATUS_IGNORE);
    for (int form = 0; form < 3; ++form) {
      EXPECT_EQ(sums[form], (forms >> form & 1) != 0 ? turn * size + size * (size - 1) / 2 : -1) << "turn " << turn;
    }
    EXPECT_EQ(requests[1], MPI_REQUEST_NULL);
  }
  MPI_Request_free(&requests[0]);
}

TEST(Barrier, NobodyLeavesBeforeAllHaveCome) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int last = size_of() - 1;
  int done = 0;
  if (rank_in() != last) {
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int turn = 0; turn < 100 && done == 0; ++turn) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(nullptr, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
  } else {
    for (int other = 0; other < last; ++other)
      MPI_Recv(nullptr, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(done, 0);
}

// The ranks of a crowded job move themselves while they wait.
TEST(Barrier, LeavesTheThreadItsCpus) {
  cpu_set_t before;
  cpu_set_t first{};
  cpu_set_t after;
  sched_getaffinity(0, sizeof before, &before);
  int cpu = 0;
  while (!CPU_ISSET(cpu, &before)) ++cpu;
  CPU_SET(cpu, &first);
  for (const cpu_set_t& cpus : {first, before}) {
    sched_setaffinity(0, sizeof cpus, &cpus);
    for (int round = 0; round < 300; ++round) MPI_Barrier(MPI_COMM_WORLD);
    sched_getaffinity(0, sizeof after, &after);
    EXPECT_TRUE(CPU_EQUAL(&after, &cpus));
  }
}

TEST_P(Movement, BroadcastReachesAllFromAnyRoot) {
  for (const int length : {0, 1, 5'000, 700'001}) {
    const int root = length % size;
    Ints data = rank == root ? block(root, 0, length) : Ints(length);
    COLLECTIVE(Bcast, bcast, data.data(), length, MPI_INT, root, MPI_COMM_WORLD);
    EXPECT_EQ(data, block(root, 0, length));
    COLLECTIVE(Barrier, barrier, MPI_COMM_WORLD);
  }
}

TEST_P(Movement, RanksMayDescribeTheSameDataWithDifferentTypes) {
  for (const int length : {3, 700'001}) {
    const Type column(MPI_Type_vector, length, 1, 2, MPI_INT);
    const Type gapped = spaced_int();
    for (const int root : {0, size - 1}) {
      const Ints values = block(root, 0, length);
      const Ints before = rank == root ? values : Ints(length);
      Ints data = rank % 3 == 1 ? before : spaced(before);
      const std::array<MPI_Datatype, 3> types{column, MPI_INT, gapped};
      COLLECTIVE(Bcast, bcast, data.data(), rank % 3 == 0 ? 1 : length, types[rank % 3], root, MPI_COMM_WORLD);
      EXPECT_EQ(data, rank % 3 == 1 ? values : spaced(values));
    }
  }
}

TEST_P(Movement, AbsoluteAddressesWorkFromBottom) {
  std::array<int, 3> data{rank, rank, rank};
  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(&data[2], &addresses[0]);
  MPI_Get_address(&data[0], &addresses[1]);
  const Type ends(MPI_Type_create_hindexed_block, 2, 1, addresses.data(), MPI_INT);
  COLLECTIVE(Bcast, bcast, MPI_BOTTOM, 1, MPI_Datatype{ends}, size - 1, MPI_COMM_WORLD);
  EXPECT_EQ(data, (std::array{size - 1, rank, size - 1}));
}

TEST_P(Movement, ScatterUndoesGather) {
  const Type gapped = spaced_int();
  for (const int length : lengths) {
    const int root = length % size;
    const Ints mine = block(rank, 0, length);
    Ints all(rank == root ? 2 * size * length : 0, -1);
    MPI_Datatype root_type = rank == root ? gapped : MPI_DATATYPE_NULL;
    COLLECTIVE(Gather, gather, mine.data(), length, MPI_INT, all.data(), length, root_type, root, MPI_COMM_WORLD);
    EXPECT_EQ(all, spaced(joined(rank == root ? size : 0, [&](int from) { return block(from, 0, length); })));
    Ints back(length);
    LARGE_COLLECTIVE(Scatter, scatter, all.data(), length, root_type, back.data(), length, MPI_INT, root,
                     MPI_COMM_WORLD);
    EXPECT_EQ(back, mine);
  }
}

TEST_P(Movement, UnevenBlocksAreGatheredAndScatteredInPlace) {
  for (const int length : lengths) {
    const int root = length % size;
    const Uneven blocks(size, [&](int owner) { return length * (owner % 3); });
    const Ints mine = block(rank, 0, blocks.counts[rank]);
    const Ints expected = blocks.filled([](int from, int count) { return block(from, 0, count); });
    const Ints start = blocks.filled([&](int from, int count) { return from == rank ? mine : Ints(count); });

    Ints all = start;
    COLLECTIVE(Gatherv, gatherv, rank == root ? MPI_IN_PLACE : mine.data(), blocks.counts[rank], MPI_INT, all.data(),
               blocks.counts.data(), blocks.displacements.data(), MPI_INT, root, MPI_COMM_WORLD);
    EXPECT_EQ(all, rank == root ? expected : start);

    Ints back(mine.size());
    COLLECTIVE(Scatterv, scatterv, all.data(), blocks.counts.data(), blocks.displacements.data(), MPI_INT,
               rank == root ? MPI_IN_PLACE : back.data(), blocks.counts[rank], MPI_INT, root, MPI_COMM_WORLD);
    EXPECT_EQ(back, rank == root ? Ints(mine.size()) : mine);

    for (const bool in_place : {false, true}) {
      all = in_place ? start : blocks.filled([](int, int count) { return Ints(count); });
      COLLECTIVE(Allgatherv, allgatherv, in_place ? MPI_IN_PLACE : mine.data(), blocks.counts[rank], MPI_INT,
                 all.data(), blocks.counts.data(), blocks.displacements.data(), MPI_INT, MPI_COMM_WORLD);
      EXPECT_EQ(all, expected);
    }
  }
}

TEST_P(Movement, AllgatherAndAlltoallFillSpacedBuffers) {
  const Type gapped = spaced_int();
  for (const int length : lengths) {
    const Ints out = joined(size, [&](int to) { return block(rank, to, length); });
    for (const bool in_place : {false, true}) {
      const void* from = in_place ? MPI_IN_PLACE : out.data();
      Ints in = spaced(in_place ? out : Ints(out.size()));
      COLLECTIVE(Alltoall, alltoall, from, length, MPI_INT, in.data(), length, MPI_Datatype{gapped}, MPI_COMM_WORLD);
      EXPECT_EQ(in, spaced(joined(size, [&](int source) { return block(source, rank, length); })));

      in = spaced(
          joined(size, [&](int source) { return in_place && source == rank ? block(rank, 0, length) : Ints(length); }));
      COLLECTIVE(Allgather, allgather, from, length, MPI_INT, in.data(), length, MPI_Datatype{gapped}, MPI_COMM_WORLD);
      EXPECT_EQ(in, spaced(joined(size, [&](int source) { return block(source, 0, length); })));
    }
  }
}

TEST_P(Movement, UnevenBlocksAreExchanged) {
  for (const int length : lengths) {
    const Uneven blocks(size, [&](int other) { return length * ((rank + other + 1) % 3); });
    const Ints out = blocks.filled([&](int to, int count) { return block(rank, to, count); });
    const Ints expected = blocks.filled([&](int from, int count) { return block(from, rank, count); });
    const int* counts = blocks.counts.data();
    const int* displacements = blocks.displacements.data();
    for (const bool in_place : {false, true}) {
      const void* from = in_place ? MPI_IN_PLACE : out.data();
      Ints in = in_place ? out : Ints(out.size(), -1);
      COLLECTIVE(Alltoallv, alltoallv, from, counts, displacements, MPI_INT, in.data(), counts, displacements, MPI_INT,
                 MPI_COMM_WORLD);
      EXPECT_EQ(in, expected);

      const std::vector<MPI_Count> large_counts(counts, counts + size);
      std::vector<MPI_Aint> offsets;
      std::vector<MPI_Datatype> types;
      for (int other = 0; other < size; ++other) {
        offsets.push_back(displacements[other] * MPI_Aint{sizeof(int)});
        types.push_back(counts[other] > 0 ? MPI_INT : MPI_DATATYPE_NULL);
      }
      in = in_place ? out : Ints(out.size(), -1);
      LARGE_COLLECTIVE(Alltoallw, alltoallw, from, large_counts.data(), offsets.data(), types.data(), in.data(),
                       large_counts.data(), offsets.data(), types.data(), MPI_COMM_WORLD);
      EXPECT_EQ(in, expected);
    }
  }
}

TEST_P(Movement, MemoryOfTheLibraryIsSentLikeAnyOtherAndMayBeReusedAtOnce) {
  const int length = lengths.back();
  const Ints mine = joined(size, [&](int to) { return block(rank, to, length); });
  int* memory = nullptr;
  MPI_Alloc_mem(static_cast<MPI_Aint>(mine.size() * sizeof(int)), MPI_INFO_NULL, &memory);
  std::ranges::copy(mine, memory);
  Ints all(2 * mine.size(), -1);
  COLLECTIVE(Alltoall, alltoall, memory, length, MPI_INT, all.data(), length, MPI_Datatype{spaced_int()},
             MPI_COMM_WORLD);
  std::fill_n(memory, mine.size(), 0);
  MPI_Free_mem(memory);
  EXPECT_EQ(all, spaced(joined(size, [&](int from) { return block(from, rank, length); })));
}

TEST_P(Movement, GridNeighboursGetTheBlockThatFacesThem) {
  // The first two dimensions lead to this rank itself and to nobody. On two ranks, both ways of the third meet.
  const std::array extents{1, 1, size};
  const std::array periodic{1, 0, 1};
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 3, extents.data(), periodic.data(), 0, &grid);
  const std::array neighbours{rank, rank, -1, -1, (rank + size - 1) % size, (rank + 1) % size};
  for (const int length : lengths) {
    const auto arriving = [&](int side, int from_side) {
      return neighbours[side] < 0 ? Ints(length) : block(neighbours[side], from_side, length);
    };
    const Ints out = joined(6, [&](int side) { return block(rank, side, length); });
    Ints in(out.size());
    COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, out.data(), length, MPI_INT, in.data(), length, MPI_INT, grid);
    EXPECT_EQ(in, joined(6, [&](int side) { return arriving(side, side ^ 1); }));
    COLLECTIVE(Neighbor_allgather, neighbor_allgather, out.data(), length, MPI_INT, in.data(), length, MPI_INT, grid);
    EXPECT_EQ(in, joined(6, [&](int side) { return arriving(side, 0); }));
  }
  MPI_Comm_free(&grid);
}

TEST_P(Movement, GraphNeighboursMayDifferInNumberAndLength) {
  // Each rank sends to all that follow it.
  const Ints sources = block(0, 0, rank);
  Ints destinations(size - 1 - rank);
  std::iota(destinations.begin(), destinations.end(), rank + 1);
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank, sources.data(), MPI_UNWEIGHTED, size - 1 - rank,
                                 destinations.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
  const Uneven sent(size - 1 - rank, [&](int) { return rank + 1; });
  const Uneven received(rank, [](int from) { return from + 1; });
  const Ints out = sent.filled([&](int index, int count) { return block(rank, destinations[index], count); });
  const Ints expected = received.filled([&](int from, int count) { return block(from, rank, count); });

  Ints in(received.total, -1);
  COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv, out.data(), sent.counts.data(), sent.displacements.data(), MPI_INT,
             in.data(), received.counts.data(), received.displacements.data(), MPI_INT, graph);
  EXPECT_EQ(in, expected);

  const Ints mine = block(rank, 0, rank + 1);
  COLLECTIVE(Neighbor_allgatherv, neighbor_allgatherv, mine.data(), rank + 1, MPI_INT, in.data(),
             received.counts.data(), received.displacements.data(), MPI_INT, graph);
  EXPECT_EQ(in, received.filled([](int from, int count) { return block(from, 0, count); }));

  const auto addresses = [](const Ints& buffer, const Uneven& blocks) {
    std::vector<MPI_Aint> found;
    for (const int displacement : blocks.displacements) MPI_Get_address(&buffer[displacement], &found.emplace_back());
    return found;
  };
  const std::vector<MPI_Datatype> types(size, MPI_INT);
  COLLECTIVE(Neighbor_alltoallw, neighbor_alltoallw, MPI_BOTTOM, sent.counts.data(), addresses(out, sent).data(),
             types.data(), MPI_BOTTOM, received.counts.data(), addresses(in, received).data(), types.data(), graph);
  EXPECT_EQ(in, expected);
  MPI_Comm_free(&graph);
}

TEST_P(Movement, MismatchedLengthsAreErrorsAndWriteNothingBeyond) {
  const ErrorsReturn errors_return;
  for (const int sent : {1, 3}) {
    const Ints mine(3, 7);
    Ints all(2 * size + 1, -1);
    const Uneven blocks(size, [](int) { return 2; });
    Ints in(blocks.total, -1);
    const int error = COLLECTIVE(Gatherv, gatherv, mine.data(), rank == 0 ? 2 : sent, MPI_INT, in.data(),
                                 blocks.counts.data(), blocks.displacements.data(), MPI_INT, 0, MPI_COMM_WORLD);
    const int mismatch = sent > 2 ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT;
    EXPECT_EQ(class_of(error), rank == 0 && size > 1 && sent > 2 ? mismatch : MPI_SUCCESS);
    for (const int displacement : blocks.displacements) EXPECT_EQ(in[displacement + 2], -1);
    EXPECT_EQ(
        class_of(COLLECTIVE(Allgather, allgather, mine.data(), sent, MPI_INT, all.data(), 2, MPI_INT, MPI_COMM_WORLD)),
        mismatch);
  }
}

TEST_P(Movement, BlocksThatOnlyTheirEndsKnowMayBeShorterThanTheirRoom) {
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_commit(&spaced);
  const Uneven sent(size, [](int) { return 2; });
  const Uneven room(size, [](int) { return 3; });
  const Ints out(sent.total, rank);
  for (const int stride : {1, 2}) {
    const MPI_Datatype type = stride == 1 ? MPI_INT : spaced;
    const Ints untouched(room.total * stride, -1);
    Ints from_all = untouched;
    for (int peer = 0; peer < size; ++peer) {
      for (const int index : {0, 1}) from_all[(room.displacements[peer] + index) * stride] = peer;
    }
    Ints in = untouched;
    EXPECT_EQ(COLLECTIVE(Gatherv, gatherv, out.data(), 2, MPI_INT, in.data(), room.counts.data(),
                         room.displacements.data(), type, 0, MPI_COMM_WORLD),
              MPI_SUCCESS);
    EXPECT_EQ(in, rank == 0 ? from_all : untouched);

    in = untouched;
    EXPECT_EQ(COLLECTIVE(Alltoallv, alltoallv, out.data(), sent.counts.data(), sent.displacements.data(), MPI_INT,
                         in.data(), room.counts.data(), room.displacements.data(), type, MPI_COMM_WORLD),
              MPI_SUCCESS);
    EXPECT_EQ(in, from_all);

    Ints from_root = in = untouched;
    from_root[0] = from_root[stride] = 0;
    EXPECT_EQ(COLLECTIVE(Scatterv, scatterv, out.data(), sent.counts.data(), sent.displacements.data(), MPI_INT,
                         in.data(), 3, type, 0, MPI_COMM_WORLD),
              MPI_SUCCESS);
    EXPECT_EQ(in, from_root);
  }
  MPI_Type_free(&spaced);
}

TEST_P(Movement, WhatWasSentToARootThatRefusedReachesNoLaterCall) {
  const ErrorsReturn errors_return;
  Ints all(size);
  const int stale = -1;
  EXPECT_EQ(class_of(COLLECTIVE(Gather, gather, &stale, 1, MPI_INT, all.data(), -1, MPI_INT, 0, MPI_COMM_WORLD)),
            rank == 0 ? MPI_ERR_COUNT : MPI_SUCCESS);
  const int fresh = 7;
  COLLECTIVE(Gather, gather, &fresh, 1, MPI_INT, all.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
  EXPECT_EQ(all, Ints(size, rank == 0 ? fresh : 0));
}

// The others only send, so nothing tells them. But they try for a mover, which needs all ranks.
TEST(PersistentCollective, ThatOneRankRefusedHoldsUpNoOtherHoweverOftenItIsStarted) {
  const ErrorsReturn errors_return;
  const int mine = 1;
  Ints all(size_of());
  MPI_Request request = MPI_REQUEST_NULL;
  const int root = size_of() - 1;
  const int error = MPI_Gatherv_init(&mine, 1, MPI_INT, all.data(), nullptr, nullptr, MPI_INT, root, MPI_COMM_WORLD,
                                     MPI_INFO_NULL, &request);
  EXPECT_EQ(class_of(error), rank_in() == root ? MPI_ERR_ARG : MPI_SUCCESS);
  for (int start = 0; start < 150 && error == MPI_SUCCESS; ++start) {
    MPI_Start(&request);
    EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
  }
  if (error == MPI_SUCCESS) MPI_Request_free(&request);
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_P(Movement, ABadCountForAnotherRankIsRefusedAndSpoilsNoLaterCall) {
  const ErrorsReturn errors_return;
  const Uneven blocks(size, [](int) { return 1; });
  const Ints out(blocks.total, rank);
  Ints in(blocks.total, -1);
  Ints bad = blocks.counts;
  bad[(rank + 1) % size] = -1;
  const auto exchange = [&](const Ints& counts) {
    return class_of(COLLECTIVE(Alltoallv, alltoallv, out.data(), blocks.counts.data(), blocks.displacements.data(),
                               MPI_INT, in.data(), counts.data(), blocks.displacements.data(), MPI_INT,
                               MPI_COMM_WORLD));
  };
  EXPECT_EQ(exchange(bad), MPI_ERR_COUNT);
  EXPECT_EQ(in, Ints(blocks.total, -1));
  EXPECT_EQ(exchange(blocks.counts), MPI_SUCCESS);
  EXPECT_EQ(in, blocks.filled([](int from, int) { return Ints{from}; }));
}

TEST_P(Movement, BadArgumentsAreNamed) {
  const ErrorsReturn errors_return;
  Ints data(size);
  Ints other(size);
  const Ints negative(size, -1);
  const int* none = nullptr;
  EXPECT_EQ(class_of(COLLECTIVE(Bcast, bcast, data.data(), 1, MPI_INT, size, MPI_COMM_WORLD)), MPI_ERR_ROOT);
  EXPECT_EQ(class_of(COLLECTIVE(Bcast, bcast, data.data(), -1, MPI_INT, 0, MPI_COMM_WORLD)), MPI_ERR_COUNT);
  EXPECT_EQ(class_of(COLLECTIVE(Bcast, bcast, MPI_IN_PLACE, 1, MPI_INT, 0, MPI_COMM_WORLD)), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(COLLECTIVE(Alltoall, alltoall, data.data(), 1, MPI_INT, data.data(), 1, MPI_INT, MPI_COMM_WORLD)),
            MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(COLLECTIVE(Allgatherv, allgatherv, data.data(), 1, MPI_INT, other.data(), negative.data(),
                                data.data(), MPI_INT, MPI_COMM_WORLD)),
            MPI_ERR_COUNT);
  EXPECT_EQ(class_of(COLLECTIVE(Allgatherv, allgatherv, data.data(), 1, MPI_INT, other.data(), none, none, MPI_INT,
                                MPI_COMM_WORLD)),
            MPI_ERR_ARG);
  EXPECT_EQ(class_of(COLLECTIVE(Neighbor_allgather, neighbor_allgather, data.data(), 1, MPI_INT, other.data(), 1,
                                MPI_INT, MPI_COMM_WORLD)),
            MPI_ERR_TOPOLOGY);
}

TEST_P(Movement, TwoGroupsExchangeWithEachOther) {
  if (size == 1) GTEST_SKIP() << "needs two ranks";
  const bool first = rank % 3 == 0;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, first ? 0 : 1, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, first ? 1 : 0, 0, &both);
  const int me = rank_in(half);
  const int local = size_of(half);
  const int remote = size - local;
  const int first_size = first ? local : remote;
  const int root = !first ? first_size - 1 : me == first_size - 1 ? MPI_ROOT : MPI_PROC_NULL;
  COLLECTIVE(Barrier, barrier, both);

  for (const int length : lengths) {
    const Ints out = joined(remote, [&](int to) { return block(me, to, length); });
    const Ints gathered = joined(remote, [&](int from) { return block(from, 0, length); });
    Ints in(out.size());
    COLLECTIVE(Alltoall, alltoall, out.data(), length, MPI_INT, in.data(), length, MPI_INT, both);
    EXPECT_EQ(in, joined(remote, [&](int from) { return block(from, me, length); }));
    COLLECTIVE(Allgather, allgather, out.data(), length, MPI_INT, in.data(), length, MPI_INT, both);
    EXPECT_EQ(in, gathered);
    in.assign(in.size(), 0);
    COLLECTIVE(Gather, gather, first ? nullptr : out.data(), length, MPI_INT, in.data(), length, MPI_INT, root, both);
    EXPECT_EQ(in, root == MPI_ROOT ? gathered : Ints(in.size()));

    Ints one(length);
    COLLECTIVE(Scatter, scatter, out.data(), length, MPI_INT, first ? nullptr : one.data(), length, MPI_INT, root,
               both);
    EXPECT_EQ(one, first ? Ints(length) : block(root, me, length));
    one = block(me, 0, length);
    COLLECTIVE(Bcast, bcast, one.data(), length, MPI_INT, root, both);
    EXPECT_EQ(one, block(first ? me : root, 0, length));

    const Ints mine(length, me + 1);
    const Ints sums(length, remote * (remote + 1) / 2);
    COLLECTIVE(Allreduce, allreduce, mine.data(), one.data(), length, MPI_INT, MPI_SUM, both);
    EXPECT_EQ(one, sums);
    one.assign(length, 0);
    COLLECTIVE(Reduce, reduce, first ? nullptr : mine.data(), one.data(), length, MPI_INT, MPI_SUM, root, both);
    EXPECT_EQ(one, root == MPI_ROOT ? sums : Ints(length));
  }
  const Ints mine(local * remote, me + 1);
  Ints share(remote);
  COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, mine.data(), share.data(), remote, MPI_INT, MPI_SUM, both);
  EXPECT_EQ(share, Ints(remote, remote * (remote + 1) / 2));

  MPI_Comm_set_errhandler(both, MPI_ERRORS_RETURN);
  EXPECT_EQ(class_of(COLLECTIVE(Scan, scan, mine.data(), share.data(), 1, MPI_INT, MPI_SUM, both)), MPI_ERR_COMM);
  EXPECT_EQ(class_of(COLLECTIVE(Allreduce, allreduce, MPI_IN_PLACE, share.data(), 1, MPI_INT, MPI_SUM, both)),
            MPI_ERR_BUFFER);
  MPI_Comm_free(&both);
  MPI_Comm_free(&half);
}

}  // namespace
}  // namespace ranks
