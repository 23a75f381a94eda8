// Collectives on a device's buffers, in every form, below and above the size from which they stay there.
#include <random>
#include <thread>

#include "tests/device/devices.hpp"

namespace devices {
namespace {

using ranks::block;
using ranks::Form;
using ranks::joined;
using ranks::spaced;

constexpr int long_count = 20'001;

bool has_own_gpus() { return !variable("OWN_GPUS").empty() && ranks::size_of() > 1; }

// The ranks agree to vote only once each has had a buffer on a device, and if none of them is slow to answer.
void agree_on_devices(MPI_Comm comm) {
  const Array data(unset(long_count));
  for (int round = 0; round < 40; ++round) MPI_Allreduce(MPI_IN_PLACE, data, long_count, MPI_INT, MPI_MAX, comm);
}

// Where one round has its buffers. They are alike on all ranks, or each rank picks its own.
struct Round {
  int count;
  bool in_place;
  bool gaps;
  Place from;
  Place to;

  Ints laid_out(const Ints& values) const { return gaps ? spaced(values) : values; }
};

class Collectives : public ranks::EveryForm {
 protected:
  ~Collectives() override { EXPECT_TRUE(the_gpu().is_undisturbed()); }

  void for_each_round(auto body) {
    std::mt19937 random(rank + 1);
    const auto anywhere = [&] { return places[random() % places.size()]; };
    for (const int count : {3, long_count}) {
      for (const Round& round : {Round{count, false, false, on_device, on_device},
                                 {count, true, false, {}, on_device},
                                 {count, false, true, on_device, on_device},
                                 {count, false, random() % 2 == 0, anywhere(), anywhere()},
                                 {count, true, random() % 2 == 0, {}, anywhere()}}) {
        SCOPED_TRACE(testing::Message() << count << " ints, in place " << round.in_place << ", gaps " << round.gaps);
        body(round, round.gaps ? spaced_int : MPI_INT);
      }
    }
  }

  // The sum over the ranks below `end` of what each has for `to`.
  static Ints sum(int end, int to, int count) {
    Ints total(count);
    for (int from = 0; from < end; ++from) {
      const Ints values = block(from, to, count);
      for (int at = 0; at < count; ++at) total[at] += values[at];
    }
    return total;
  }

  Ints from_all(int to, int count) const {
    return joined(size, [&](int from) { return block(from, to, count); });
  }
  Ints for_all(int count) const {
    return joined(size, [&](int to) { return block(rank, to, count); });
  }
  // Room for a block from each rank, which has this rank's own.
  Ints with_own(int to, int count) const {
    return joined(size, [&](int from) { return from == rank ? block(rank, to, count) : unset(count); });
  }
  Ints displacements(int count) const {
    return joined(size, [&](int index) { return Ints{index * count}; });
  }

  const int root = size - 1;
  const ranks::Type spaced_int = ranks::spaced_int();
};

INSTANTIATE_TEST_SUITE_P(, Collectives, testing::Values(Form::blocking, Form::nonblocking, Form::persistent));

TEST_P(Collectives, Broadcast) {
  for_each_round([&](const Round& round, MPI_Datatype type) {
    const Ints values = block(root, 0, round.count);
    const Array data(round.laid_out(rank == root ? values : unset(round.count)), round.to);
    COLLECTIVE(Bcast, bcast, data.data(), round.count, type, root, MPI_COMM_WORLD);
    EXPECT_HOLDS(data, round.laid_out(values));
  });
}

TEST_P(Collectives, GatherAndScatter) {
  for_each_round([&](const Round& round, MPI_Datatype type) {
    const int count = round.count;
    const Ints counts(size, count);
    const Ints starts = displacements(count);
    for (const bool varies : {false, true}) {
      const bool in_place = round.in_place && rank == root;
      Array own(round.laid_out(block(rank, 0, count)), round.from);
      const Array all(round.laid_out(in_place ? with_own(0, count) : unset(size * count)), round.to);
      void* const mine = in_place ? MPI_IN_PLACE : own.data();
      varies ? COLLECTIVE(Gatherv, gatherv, mine, count, type, all.data(), counts.data(), starts.data(), type, root,
                          MPI_COMM_WORLD)
             : COLLECTIVE(Gather, gather, mine, count, type, all.data(), count, type, root, MPI_COMM_WORLD);
      EXPECT_HOLDS(all, round.laid_out(rank == root ? from_all(0, count) : unset(size * count)));
      if (!in_place) own.set(round.laid_out(unset(count)));
      varies ? COLLECTIVE(Scatterv, scatterv, all.data(), counts.data(), starts.data(), type, mine, count, type, root,
                          MPI_COMM_WORLD)
             : COLLECTIVE(Scatter, scatter, all.data(), count, type, mine, count, type, root, MPI_COMM_WORLD);
      EXPECT_HOLDS(own, round.laid_out(block(rank, 0, count)));
    }
  });
}

TEST_P(Collectives, AllgatherAndAlltoall) {
  for_each_round([&](const Round& round, MPI_Datatype type) {
    const int count = round.count;
    const Ints counts(size, count);
    const Ints starts = displacements(count);
    const Array own(round.laid_out(for_all(count)), round.from);
    const void* const from = round.in_place ? MPI_IN_PLACE : own.data();
    for (const bool varies : {false, true}) {
      Array all(round.laid_out(round.in_place ? with_own(0, count) : unset(size * count)), round.to);
      varies ? COLLECTIVE(Allgatherv, allgatherv, from, count, type, all.data(), counts.data(), starts.data(), type,
                          MPI_COMM_WORLD)
             : COLLECTIVE(Allgather, allgather, from, count, type, all.data(), count, type, MPI_COMM_WORLD);
      EXPECT_HOLDS(all, round.laid_out(from_all(0, count)));
      all.set(round.laid_out(round.in_place ? for_all(count) : unset(size * count)));
      varies ? COLLECTIVE(Alltoallv, alltoallv, from, counts.data(), starts.data(), type, all.data(), counts.data(),
                          starts.data(), type, MPI_COMM_WORLD)
             : COLLECTIVE(Alltoall, alltoall, from, count, type, all.data(), count, type, MPI_COMM_WORLD);
      EXPECT_HOLDS(all, round.laid_out(from_all(rank, count)));
    }
  });
}

TEST_P(Collectives, Reductions) {
  for_each_round([&](const Round& round, MPI_Datatype type) {
    const int count = round.count;
    const Array own(round.laid_out(for_all(count)), round.from);
    Array result(round.laid_out(unset(size * count)), round.to);
    const void* const from = round.in_place ? MPI_IN_PLACE : own.data();
    // Each starts from the same buffers, and leaves its result in the first block.
    const auto gives = [&](auto call, const Ints& wanted) {
      result.set(round.laid_out(round.in_place ? for_all(count) : unset(size * count)));
      call();
      const Ints start = round.laid_out(wanted);
      return std::equal(start.begin(), start.end(), result.get().begin());
    };
    void* const to = result.data();
    const Ints counts(size, count);
    MPI_Comm world = MPI_COMM_WORLD;
    EXPECT_TRUE(
        gives([&] { COLLECTIVE(Allreduce, allreduce, from, to, count, type, MPI_SUM, world); }, sum(size, 0, count)));
    EXPECT_TRUE(gives([&] { COLLECTIVE(Scan, scan, from, to, count, type, MPI_SUM, world); }, sum(rank + 1, 0, count)));
    EXPECT_TRUE(gives([&] { COLLECTIVE(Exscan, exscan, from, to, count, type, MPI_SUM, world); },
                      rank > 0 ? sum(rank, 0, count) : Ints()));
    const void* const operand = rank == root ? from : own.data();
    EXPECT_TRUE(gives([&] { COLLECTIVE(Reduce, reduce, operand, to, count, type, MPI_SUM, root, world); },
                      rank == root ? sum(size, 0, count) : Ints()));
    EXPECT_TRUE(
        gives([&] { COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, from, to, count, type, MPI_SUM, world); },
              sum(size, rank, count)));
    EXPECT_TRUE(
        gives([&] { COLLECTIVE(Reduce_scatter, reduce_scatter, from, to, counts.data(), type, MPI_SUM, world); },
              sum(size, rank, count)));
  });
}

TEST_P(Collectives, AFunctionOfTheProgramsRunsOnTheHost) {
  MPI_Op add = MPI_OP_NULL;
  MPI_Op_create(
      [](void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
        for (int at = 0; at < *count; ++at) static_cast<int*>(inout)[at] += static_cast<int*>(in)[at];
      },
      0, &add);
  const Array data(block(rank, 0, long_count));
  COLLECTIVE(Allreduce, allreduce, MPI_IN_PLACE, data.data(), long_count, MPI_INT, add, MPI_COMM_WORLD);
  EXPECT_HOLDS(data, sum(size, 0, long_count));
  MPI_Op_free(&add);
}

TEST_P(Collectives, NeighboursOnARing) {
  MPI_Comm ring = MPI_COMM_NULL;
  const int periodic = 1;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &ring);
  for_each_round([&](const Round& round, MPI_Datatype type) {
    const int count = round.count;
    const Array from(round.laid_out(joined(2, [&](int side) { return block(rank, side, count); })), round.to);
    const Array to(round.laid_out(unset(2 * count)), round.to);
    COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, from.data(), count, type, to.data(), count, type, ring);
    const auto from_side = [&](int side) { return block((rank + size + 2 * side - 1) % size, 1 - side, count); };
    EXPECT_HOLDS(to, round.laid_out(joined(2, from_side)));
  });
  MPI_Comm_free(&ring);
}

// On a communicator of its own, whose ranks have agreed to vote.
class Agreed : public testing::Test {
 protected:
  Agreed() {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  }
  ~Agreed() override { MPI_Comm_free(&comm); }

  // Says whether a sum of ones came out right.
  template <class T>
  bool sums(MPI_Datatype type, Place place = on_device) const {
    const Array data(std::vector<T>(long_count, 1), place);
    return MPI_Allreduce(MPI_IN_PLACE, data, long_count, type, MPI_SUM, comm) == MPI_SUCCESS &&
           data.get() == std::vector<T>(long_count, size);
  }

  const int rank = ranks::rank_in();
  const int size = ranks::size_of();
  MPI_Comm comm = MPI_COMM_NULL;
};

TEST_F(Agreed, FloatsHaveTheBitsThatTheHostGivesAndStayOnTheDevices) {
  NEEDS(variable("WEFT_REPRODUCIBLE").empty());
  std::mt19937 random(rank);
  std::vector<float> values(long_count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  const Array data(values);
  agree_on_devices(comm);
  const std::int64_t fetched = ledger() != nullptr ? ledger()->bytes_to_host + ledger()->nccl_operations : 0;
  MPI_Allreduce(MPI_IN_PLACE, data, long_count, MPI_FLOAT, MPI_SUM, comm);
  if (ledger() != nullptr && on_one_node()) {
    EXPECT_EQ(ledger()->bytes_to_host + ledger()->nccl_operations, fetched);
  }
  MPI_Allreduce(MPI_IN_PLACE, values.data(), long_count, MPI_FLOAT, MPI_SUM, comm);
  EXPECT_HOLDS(data, values);
}

TEST_F(Agreed, DataStaysOnTheDevicesWhileItsReceiverWaitsForSomethingElse) {
  NEEDS(ledger() != nullptr && on_one_node());
  agree_on_devices(comm);
  const Array from(Ints(size * long_count, 7));
  const Array to(unset(long_count));
  const Ints counts(size, long_count);
  const Ints places = joined(size, [](int index) { return Ints{index * long_count}; });
  const Growth fetched(&Ledger::bytes_to_host);
  if (rank != 0) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iscatterv(from, counts.data(), places.data(), MPI_INT, to, long_count, MPI_INT, 0, comm, &request);
  if (rank == 0) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  for (int other = 1; rank == 0 && other < size; ++other) MPI_Send(nullptr, 0, MPI_INT, other, 0, comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(*fetched, 0);
  EXPECT_HOLDS(to, Ints(long_count, 7));
}

TEST_F(Agreed, ManyAreUnderWayAtOnceAmongShortOnes) {
  constexpr int many = 12;
  const Array data(Ints(many * long_count, 1), rank == 1 ? Place(Flavour::pooled) : on_device);
  for (int round = 0; round < 4; ++round) {
    std::array<MPI_Request, 2 * many> requests{};
    Ints ones(many, 1);
    for (int index = 0; index < many; ++index) {
      MPI_Iallreduce(MPI_IN_PLACE, data + index * long_count, long_count, MPI_INT, round == 0 ? MPI_SUM : MPI_MAX, comm,
                     &requests[2 * index]);
      MPI_Iallreduce(MPI_IN_PLACE, &ones[index], 1, MPI_INT, MPI_SUM, comm, &requests[2 * index + 1]);
    }
    MPI_Waitall(2 * many, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_EQ(ones, Ints(many, size));
    EXPECT_HOLDS(data, Ints(many * long_count, size));
  }
}

TEST_F(Agreed, ARankThatIsRefusedLeavesNobodyWaitingForItsVote) {
  NEEDS(size == 2 && !on_one_node());
  agree_on_devices(comm);
  const Array data(unset(long_count));
  EXPECT_NE(
      MPI_Allreduce(MPI_IN_PLACE, data, rank == 1 ? long_count : 1, rank == 1 ? MPI_INT : MPI_WCHAR, MPI_SUM, comm),
      MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
}

class Nccl : public Agreed {
 protected:
  void SetUp() override { NEEDS(has_own_gpus() && ledger() != nullptr); }
};

TEST_F(Nccl, TakesWhatIsExactAndOnEveryRanksDevice) {
  const Growth communicators(&Ledger::nccl_communicators);
  agree_on_devices(comm);
  EXPECT_EQ(*communicators, 1);
  const Growth operations(&Ledger::nccl_operations);
  EXPECT_TRUE(sums<int>(MPI_INT));
  EXPECT_TRUE(sums<long>(MPI_LONG, Flavour::pooled));
  EXPECT_EQ(*operations, 2);
  EXPECT_TRUE(sums<int>(MPI_INT, rank == 1 ? on_host : on_device));
  EXPECT_TRUE(sums<int>(MPI_INT, rank == 1 ? Place(Flavour::second) : on_device));
  EXPECT_TRUE(sums<int>(MPI_INT, on_host));
  EXPECT_EQ(*operations, 2);
  EXPECT_TRUE(sums<double>(MPI_DOUBLE));
  EXPECT_EQ(*operations, variable("WEFT_REPRODUCIBLE") == "false" ? 3 : 2);
  MPI_Comm_free(&comm);
  EXPECT_EQ(*communicators, 0);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
}

TEST_F(Nccl, APersistentCollectiveUsesItsCommunicatorsCrew) {
  agree_on_devices(comm);
  const Growth communicators(&Ledger::nccl_communicators);
  const Growth operations(&Ledger::nccl_operations);
  const Array data(Ints(long_count, rank));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Allreduce_init(MPI_IN_PLACE, data, long_count, MPI_INT, MPI_MAX, comm, MPI_INFO_NULL, &request);
  for (int start = 0; start < 40; ++start) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
  EXPECT_HOLDS(data, Ints(long_count, size - 1));
  EXPECT_GT(*operations, 0);
  EXPECT_EQ(*communicators, 0);
}

TEST_F(Nccl, IsLeftOutWhereTwoRanksShareAGpuOrItCannotBeSetUp) {
  const Growth operations(&Ledger::nccl_operations);
  for (int round = 0; round < 20; ++round)
    EXPECT_TRUE(sums<int>(MPI_INT, rank == 0 ? Place(Flavour::second) : on_device));
  MPI_Comm_free(&comm);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  ledger()->fails_nccl_set_up = true;
  for (int round = 0; round < 20; ++round) EXPECT_TRUE(sums<int>(MPI_INT));
  ledger()->fails_nccl_set_up = false;
  EXPECT_EQ(*operations, 0);
}

TEST_F(Nccl, AFailureIsAnErrorOnEveryRankAndMessagesTakeOver) {
  agree_on_devices(comm);
  ledger()->fails_nccl_operations = true;
  EXPECT_FALSE(sums<int>(MPI_INT));
  ledger()->fails_nccl_operations = false;
  EXPECT_TRUE(sums<int>(MPI_INT));
}

}  // namespace
}  // namespace devices
