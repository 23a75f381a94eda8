// The collectives that combine data, and collectives that are in flight together.
#include <unistd.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <thread>

#include "collective_forms.hpp"

namespace ranks {
namespace {

IN_EVERY_FORM(Combining);

// The sum of the blocks for `to` that the first `count` ranks have.
Ints sum_of(int count, int to, int length) {
  Ints sums(length);
  for (int from = 0; from < count; ++from) {
    const Ints values = block(from, to, length);
    for (int at = 0; at < length; ++at) sums[at] += values[at];
  }
  return sums;
}

TEST_P(Combining, SumsAreRightInEveryLayout) {
  const Type gapped = spaced_int();
  for (const int length : lengths) {
    for (const int variant : {0, 1, 2, 3}) {
      const bool in_place = variant % 2 == 1;
      MPI_Datatype type = variant < 2 ? MPI_INT : gapped;
      const auto laid_out = [&](const Ints& values) { return variant < 2 ? values : spaced(values); };
      const Ints mine = laid_out(block(rank, 0, length));
      const Ints before = in_place ? mine : laid_out(Ints(length));
      const void* from = in_place ? MPI_IN_PLACE : mine.data();
      const int root = (length + variant) % size;

      Ints result = before;
      COLLECTIVE(Allreduce, allreduce, from, result.data(), length, type, MPI_SUM, MPI_COMM_WORLD);
      EXPECT_EQ(result, laid_out(sum_of(size, 0, length)));
      result = before;
      LARGE_COLLECTIVE(Reduce, reduce, rank == root ? from : mine.data(), rank == root ? result.data() : nullptr,
                       length, type, MPI_SUM, root, MPI_COMM_WORLD);
      EXPECT_EQ(result, rank == root ? laid_out(sum_of(size, 0, length)) : before);
      result = before;
      COLLECTIVE(Scan, scan, from, result.data(), length, type, MPI_SUM, MPI_COMM_WORLD);
      EXPECT_EQ(result, laid_out(sum_of(rank + 1, 0, length)));
      result = before;
      COLLECTIVE(Exscan, exscan, from, result.data(), length, type, MPI_SUM, MPI_COMM_WORLD);
      EXPECT_EQ(result, rank == 0 ? before : laid_out(sum_of(rank, 0, length)));
    }
  }
}

TEST_P(Combining, EachRankGetsItsShareOfTheSum) {
  for (const int length : lengths) {
    for (const int variant : {0, 1, 2, 3, 4, 5}) {
      const bool in_place = variant % 2 == 1;
      const Ints counts =
          joined(size, [&](int owner) { return Ints{variant < 4 ? length : length * ((owner + 1) % 3)}; });
      const Ints mine = joined(size, [&](int to) { return block(rank, to, counts[to]); });
      const void* from = in_place ? MPI_IN_PLACE : mine.data();
      Ints result = in_place ? mine : Ints(counts[rank]);
      if (variant < 2) {
        COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, from, result.data(), length, MPI_INT, MPI_SUM,
                   MPI_COMM_WORLD);
      } else {
        COLLECTIVE(Reduce_scatter, reduce_scatter, from, result.data(), counts.data(), MPI_INT, MPI_SUM,
                   MPI_COMM_WORLD);
      }
      result.resize(counts[rank]);
      EXPECT_EQ(result, sum_of(size, rank, counts[rank]));
    }
  }
}

double sum_by_tree(const std::vector<double>& operands) {
  std::vector<double> tree;
  const std::size_t pairs = operands.size() - std::bit_floor(operands.size());
  for (std::size_t at = 0; at < operands.size(); ++at) {
    tree.push_back(operands[at]);
    if (at < 2 * pairs) tree.back() += operands[++at];
  }
  for (std::size_t step = 1; step < tree.size(); step *= 2) {
    for (std::size_t at = 0; at < tree.size(); at += 2 * step) tree[at] += tree[at + step];
  }
  return tree[0];
}

TEST(Reproducibility, FloatingPointSumsHaveTheSameBitsAtEveryLengthAndRank) {
  const auto operand = [](int rank) { return std::pow(-1.7, rank % 11) / 3; };
  std::vector<double> by_node;
  std::vector<double> in_node;
  for (int rank = 0; rank < size_of(); ++rank) {
    in_node.push_back(operand(rank));
    if (std::ssize(in_node) < ranks_per_node() && rank + 1 < size_of()) continue;
    by_node.push_back(sum_by_tree(in_node));
    in_node.clear();
  }
  for (const int length : lengths) {
    const std::vector<double> mine(length * size_of(), operand(rank_in()));
    const std::vector<double> expected(length, sum_by_tree(by_node));
    std::vector<double> result(length);
    MPI_Reduce(mine.data(), result.data(), length, MPI_DOUBLE, MPI_SUM, size_of() - 1, MPI_COMM_WORLD);
    EXPECT_TRUE(rank_in() != size_of() - 1 || result == expected);
    MPI_Allreduce(mine.data(), result.data(), length, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(result, expected);
    MPI_Reduce_scatter_block(mine.data(), result.data(), length, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(result, expected);
  }
}

// Up to fifteen operands are a group of eight and a rest, each summed from left to right.
TEST(Reproducibility, FloatingPointScansHaveTheSameBitsAtEveryLength) {
  ASSERT_LT(size_of(), 16);
  const auto operand = [](int rank) { return std::pow(-1.7, rank % 11) / 3; };
  const auto sum_of_first = [&](int count) {
    std::array<double, 2> sums{};
    for (int rank = 0; rank < count; ++rank) sums[rank / 8] += operand(rank);
    return sums[0] + sums[1];
  };
  for (const int length : lengths) {
    const std::vector<double> mine(length, operand(rank_in()));
    std::vector<double> result(length);
    MPI_Exscan(mine.data(), result.data(), length, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(result, std::vector<double>(length, sum_of_first(rank_in())));
    MPI_Scan(mine.data(), result.data(), length, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(result, std::vector<double>(length, sum_of_first(rank_in() + 1)));
  }
}

// Consecutive ranks. Joining two is possible only if the first ends where the second begins.
struct Stretch {
  int first;
  int unused;
  int end;

  bool operator==(const Stretch&) const = default;
};

const std::thread::id main_thread = std::this_thread::get_id();

void join_stretches(void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
  EXPECT_EQ(std::this_thread::get_id(), main_thread);
  for (int index = 0; index < *count; ++index) {
    const Stretch& left = static_cast<const Stretch*>(in)[index];
    Stretch& right = static_cast<Stretch*>(inout)[index];
    right.first = left.end == right.first ? left.first : -1;
  }
}

TEST_P(Combining, AUserFunctionSeesItsOwnLayoutAndRankOrder) {
  const Type ends(MPI_Type_vector, 2, 1, 2, MPI_INT);
  MPI_Op join = MPI_OP_NULL;
  MPI_Op_create(join_stretches, 0, &join);
  for (const int length : lengths) {
    const std::vector<Stretch> mine(length, {rank, 5, rank + 1});
    std::vector<Stretch> result(length, {0, 7, 0});
    COLLECTIVE(Allreduce, allreduce, mine.data(), result.data(), length, MPI_Datatype{ends}, join, MPI_COMM_WORLD);
    EXPECT_TRUE(result == std::vector<Stretch>(length, {0, 7, size}));
    COLLECTIVE(Scan, scan, mine.data(), result.data(), length, MPI_Datatype{ends}, join, MPI_COMM_WORLD);
    EXPECT_TRUE(result == std::vector<Stretch>(length, {0, 7, rank + 1}));
  }
  MPI_Op_free(&join);
}

TEST_P(Combining, AUserFunctionTakesAddressesThatAreFarApart) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "ThreadSanitizer leaves no room for them";
#endif
  static std::array<MPI_Aint, 2> addresses;
  static int global;
  int local = 2;
  global = 1;
  MPI_Get_address(&global, addresses.data());
  MPI_Get_address(&local, &addresses[1]);
  const Type both(MPI_Type_create_hindexed_block, 2, 1, addresses.data(), MPI_INT);
  const auto add = [](void* in, void* inout, int* /*count*/, MPI_Datatype* /*type*/) {
    for (const MPI_Aint at : addresses) {
      *reinterpret_cast<int*>(reinterpret_cast<MPI_Aint>(inout) + at) +=
          *reinterpret_cast<int*>(reinterpret_cast<MPI_Aint>(in) + at);
    }
  };
  MPI_Op sum = MPI_OP_NULL;
  MPI_Op_create(add, 1, &sum);
  COLLECTIVE(Allreduce, allreduce, MPI_IN_PLACE, MPI_BOTTOM, 1, MPI_Datatype{both}, sum, MPI_COMM_WORLD);
  EXPECT_EQ(std::pair(global, local), std::pair(size, 2 * size));
  MPI_Op_free(&sum);
}

TEST_P(Combining, PairsWithPaddingFindTheirLocation) {
  struct Pair {
    double value;
    int rank;
  };
  std::vector<Pair> pairs(3'000, {rank >= size / 2 ? 1.0 : 0.0, rank});
  COLLECTIVE(Allreduce, allreduce, MPI_IN_PLACE, pairs.data(), 3'000, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  for (const Pair& pair : pairs) ASSERT_EQ(pair.rank, size / 2);
}

TEST_P(Combining, BadArgumentsAreNamed) {
  const ErrorsReturn errors_return;
  double value = 0;
  double result = 0;
  EXPECT_EQ(class_of(COLLECTIVE(Allreduce, allreduce, &value, &result, 1, MPI_DOUBLE, MPI_BXOR, MPI_COMM_WORLD)),
            MPI_ERR_OP);
  EXPECT_EQ(class_of(COLLECTIVE(Allreduce, allreduce, &value, &result, 1, MPI_DOUBLE, MPI_REPLACE, MPI_COMM_WORLD)),
            MPI_ERR_OP);
  EXPECT_EQ(class_of(COLLECTIVE(Allreduce, allreduce, &value, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD)),
            MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(COLLECTIVE(Allreduce, allreduce, &value, nullptr, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD)),
            MPI_ERR_BUFFER);
}

TEST(InFlight, ManyCollectivesKeepApartWhileTheirPlansLeaveTheCache) {
  constexpr int count = 400;
  std::vector<Ints> vectors;
  std::vector<MPI_Request> requests(count);
  for (int index = 0; index < count; ++index) {
    Ints& data = vectors.emplace_back(block(rank_in(), index, index));
    MPI_Iallreduce(MPI_IN_PLACE, data.data(), index, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[index]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (int index = count - 1; index >= 0; --index) {
    MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
    EXPECT_EQ(vectors[index], sum_of(size_of(), index, index));
  }
}

TEST(InFlight, PersistentCollectivesStartInAnyOrderAndAgain) {
  std::array<int, 2> values{};
  std::array<MPI_Request, 2> requests{};
  MPI_Allreduce_init(MPI_IN_PLACE, &values[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Allreduce_init(MPI_IN_PLACE, &values[1], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  for (int round = 0; round < 20; ++round) {
    values = {round, 100 + round};
    MPI_Start(&requests[(rank_in() + round) % 2]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Start(&requests[(rank_in() + round + 1) % 2]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_EQ(values, (std::array{round * size_of(), (100 + round) * size_of()}));
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST(InFlight, ACollectiveOutlivesItsHandlesAndRunsUserFunctionsOnlyInTheProgramsThread) {
  std::vector<Stretch> stretches(5'000, {rank_in(), 5, rank_in() + 1});
  MPI_Request request = MPI_REQUEST_NULL;
  {
    const Type ends(MPI_Type_vector, 2, 1, 2, MPI_INT);
    MPI_Op join = MPI_OP_NULL;
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Op_create(join_stretches, 0, &join);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Iallreduce(MPI_IN_PLACE, stretches.data(), 5'000, ends, join, copy, &request);
    MPI_Op_free(&join);
    MPI_Comm_free(&copy);
  }
  // Long enough for the service thread to step in.
  if (rank_in() % 2 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_TRUE(stretches == std::vector<Stretch>(5'000, {0, 5, size_of()}));
}

// All but the last rank stay outside MPI until that one has its result, which takes all their steps.
TEST(InFlight, ACollectiveAdvancesWhileTheProgramIsElsewhere) {
  sigset_t release;
  sigemptyset(&release);
  sigaddset(&release, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &release, nullptr);
  const int process = getpid();
  Ints processes(size_of());
  MPI_Allgather(&process, 1, MPI_INT, processes.data(), 1, MPI_INT, MPI_COMM_WORLD);
  processes.pop_back();
  const bool last = rank_in() + 1 == size_of();
  for (const int length : {1, 300'000}) {
    Ints data = block(rank_in(), 0, length);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, data.data(), length, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    if (int signal = 0; !last) sigwait(&release, &signal);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (const int other : last ? processes : Ints()) kill(other, SIGUSR1);
    EXPECT_EQ(data, sum_of(size_of(), 0, length));
  }
  pthread_sigmask(SIG_UNBLOCK, &release, nullptr);
}

TEST(InFlight, ThreadsRunCollectivesOnTheirOwnCommunicators) {
  int provided = 0;
  MPI_Query_thread(&provided);
  ASSERT_EQ(provided, MPI_THREAD_MULTIPLE);
  // More than there are lanes, so that some share one.
  std::array<MPI_Comm, 10> copies{};
  for (MPI_Comm& copy : copies) MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  std::vector<std::jthread> threads;
  threads.reserve(copies.size());
  for (MPI_Comm& copy : copies) {
    threads.emplace_back([&copy] {
      for (int length = 1; length < 20; ++length) {
        Ints data = block(rank_in(), 0, length);
        MPI_Allreduce(MPI_IN_PLACE, data.data(), length, MPI_INT, MPI_SUM, copy);
        EXPECT_EQ(data, sum_of(size_of(), 0, length));
      }
      MPI_Comm_free(&copy);
    });
  }
}

}  // namespace
}  // namespace ranks
