// What windows promise when ranks and threads work on them at once, and while a target is outside MPI.
#include <unistd.h>

#include <array>
#include <atomic>
#include <numeric>
#include <thread>

#include "tests/ranks/windows.hpp"

namespace ranks {
namespace {

class Concurrency : public testing::TestWithParam<Make> {};

// Without MPI, and so without progress.
void watch_until(Number& word, Number value) {
  while (std::atomic_ref(word).load() != value) usleep(200);
}

TEST_P(Concurrency, WordsAndVectorsOfAllRanksAndThreadsAddUp) {
  // It spans several gates.
  constexpr int length = 9000;
  constexpr int rounds = 40;
  constexpr int threads = 2;
  Numbers numbers(GetParam(), length);
  const std::vector<Number> ones(length, 1);
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(length / 2, 1, 2, MPI_INT64_T, &every_other);
  MPI_Type_commit(&every_other);
  MPI_Win_lock_all(0, numbers.window);
  const auto work = [&] {
    Number latest = -1;
    for (int round = 0; round < rounds; ++round) {
      MPI_Accumulate(ones.data(), length, MPI_INT64_T, 0, numbers.at(0), length, MPI_INT64_T, MPI_SUM, numbers.window);
      MPI_Accumulate(ones.data(), length / 2, MPI_INT64_T, 0, numbers.at(0), 1, every_other, MPI_SUM, numbers.window);
      for (int word = 0; word < 4; ++word) {
        const Number former = numbers.fetch(0, length - 2, 1, MPI_SUM);
        EXPECT_GT(former, std::exchange(latest, former));
      }
    }
  };
  std::thread other(work);
  work();
  other.join();
  MPI_Win_unlock_all(numbers.window);
  MPI_Type_free(&every_other);
  MPI_Barrier(numbers.comm);
  const Number turns = Number{rounds} * threads * numbers.size;
  for (int index = 0; index < length && numbers.rank == 0; ++index) {
    ASSERT_EQ(numbers.data[index], turns * (index == length - 2 ? 6 : 2 - index % 2)) << index;
  }
}

TEST_P(Concurrency, AnExclusiveLockKeepsOutEveryKindOfLock) {
  constexpr int rounds = 30;
  Numbers numbers(GetParam(), 2);
  for (int round = 0; round < rounds; ++round) {
    std::array<Number, 2> pair{};
    const auto read = [&] {
      for (int index = 0; index < 2; ++index) {
        MPI_Get(&pair[index], 1, MPI_INT64_T, 0, numbers.at(0, index), 1, MPI_INT64_T, numbers.window);
        MPI_Win_flush(0, numbers.window);
      }
      EXPECT_EQ(pair[0], pair[1]);
    };
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, numbers.window);
    read();
    for (int index = 0; index < 2; ++index) {
      ++pair[index];
      MPI_Put(&pair[index], 1, MPI_INT64_T, 0, numbers.at(0, index), 1, MPI_INT64_T, numbers.window);
      MPI_Win_flush(0, numbers.window);
      std::this_thread::yield();
    }
    MPI_Win_unlock(0, numbers.window);
    round % 2 == 0 ? MPI_Win_lock_all(0, numbers.window) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, numbers.window);
    read();
    round % 2 == 0 ? MPI_Win_unlock_all(numbers.window) : MPI_Win_unlock(0, numbers.window);
  }
  MPI_Barrier(numbers.comm);
  EXPECT_EQ(numbers.data[1], numbers.rank == 0 ? rounds * numbers.size : 0);
}

TEST_P(Concurrency, AWriterGetsInAmongRanksThatPollUnderSharedLocks) {
  Numbers numbers(GetParam(), 1);
  const bool writes = numbers.rank == numbers.size - 1;
  for (Number seen = 0; seen == 0;) {
    MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, numbers.window);
    seen = numbers.fetch(0, 0, 1, writes ? MPI_SUM : MPI_NO_OP);
    MPI_Win_unlock(0, numbers.window);
  }
  MPI_Barrier(numbers.comm);
  EXPECT_EQ(numbers.data[0], numbers.rank == 0 ? 2 : 0);
}

TEST_P(Concurrency, AWaitingWriterDoesNotKeepOutAReaderThatTheHolderNeeds) {
  Numbers numbers(GetParam(), 1);
  if (numbers.size < 3) return;
  if (numbers.rank == 0) MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, numbers.window);
  MPI_Barrier(numbers.comm);
  if (numbers.rank == 0) {
    MPI_Recv(nullptr, 0, MPI_INT, numbers.size - 1, 0, numbers.comm, MPI_STATUS_IGNORE);
    MPI_Win_unlock(0, numbers.window);
    return;
  }
  const bool reads = numbers.rank == numbers.size - 1;
  if (reads) usleep(5000);
  MPI_Win_lock(reads ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, numbers.window);
  const Number seen = numbers.fetch(0, 0, 1, reads ? MPI_NO_OP : MPI_SUM);
  MPI_Win_unlock(0, numbers.window);
  if (!reads) return;
  EXPECT_EQ(seen, 0);
  MPI_Send(nullptr, 0, MPI_INT, 0, 0, numbers.comm);
}

TEST_P(Concurrency, OperationsFinishWhileTheTargetIsOutsideMpi) {
  constexpr int length = 100'000;
  Numbers numbers(GetParam(), 1 + length);
  if (numbers.rank == 0) return watch_until(numbers.data[0], numbers.size - 1);
  for (const int count : {1, 700, length}) {
    const std::vector<Number> out(count, numbers.rank);
    std::vector<Number> in(count);
    const MPI_Aint at = numbers.at(0, 1);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, numbers.window);
    MPI_Put(out.data(), count, MPI_INT64_T, 0, at, count, MPI_INT64_T, numbers.window);
    MPI_Win_flush(0, numbers.window);
    MPI_Accumulate(out.data(), count, MPI_INT64_T, 0, at, count, MPI_INT64_T, MPI_SUM, numbers.window);
    MPI_Win_flush(0, numbers.window);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Rget(in.data(), count, MPI_INT64_T, 0, at, count, MPI_INT64_T, numbers.window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(std::ranges::count(in, 2 * numbers.rank), count);
    MPI_Win_unlock(0, numbers.window);
  }
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, numbers.window);
  numbers.fetch(0, 0, 1, MPI_SUM);
  MPI_Win_unlock(0, numbers.window);
}

// A rank may leave a fence while a target is still busy with what a third has put there.
TEST_P(Concurrency, AnEpochSeesAllThatOthersDidInTheOneBefore) {
  constexpr int length = 3000;
  Numbers numbers(GetParam(), length);
  std::vector<Number> values(length);
  MPI_Win_fence(0, numbers.window);
  for (int round = 1; round <= 30; ++round) {
    const int count = round % 2 == 0 ? length : 1;
    const int target = round / 2 % numbers.size;
    const MPI_Aint at = numbers.at(target);
    std::ranges::fill(values, round);
    if (numbers.previous() == target) {
      MPI_Accumulate(values.data(), count, MPI_INT64_T, target, at, count, MPI_INT64_T, MPI_REPLACE, numbers.window);
    }
    MPI_Win_fence(0, numbers.window);
    std::ranges::fill(values, 0);
    MPI_Get(values.data(), count, MPI_INT64_T, target, at, count, MPI_INT64_T, numbers.window);
    MPI_Win_fence(0, numbers.window);
    EXPECT_EQ(std::ranges::count(values, round), count);
  }
}

TEST_P(Concurrency, AFloodBehindALockArrivesWhole) {
  // More than a target keeps for one origin.
  constexpr int length = 1000;
  constexpr int rounds = 400;
  Numbers numbers(GetParam(), length);
  const std::vector<Number> ones(length, 1);
  if (numbers.rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, numbers.window);
  MPI_Barrier(numbers.comm);
  if (numbers.rank == 0) {
    usleep(10'000);
    EXPECT_EQ(numbers.data[0], 0);
  } else {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, numbers.window);
  }
  for (int round = 0; round < rounds; ++round) {
    MPI_Accumulate(ones.data(), length, MPI_INT64_T, 0, numbers.at(0), length, MPI_INT64_T, MPI_SUM, numbers.window);
  }
  MPI_Win_unlock(0, numbers.window);
  MPI_Barrier(numbers.comm);
  EXPECT_EQ(std::count(numbers.data, numbers.data + length, numbers.rank == 0 ? rounds * numbers.size : 0), length);
}

TEST_P(Concurrency, AnExposureEndsOnlyWhenItsOriginsHaveCompleted) {
  Numbers numbers(GetParam(), 1);
  MPI_Group origin = numbers.group_of({numbers.previous()});
  MPI_Group target = numbers.group_of({numbers.next()});
  // Programs also give the assertion to the start alone.
  constexpr int unchecked = MPI_MODE_NOCHECK;
  for (const auto& [of_post, assertion] : {std::pair{0, 0}, {unchecked, unchecked}, {0, 0}, {0, unchecked}, {0, 0}}) {
    MPI_Win_post(origin, of_post, numbers.window);
    int over = 1;
    MPI_Win_test(numbers.window, &over);
    EXPECT_EQ(over, 0);
    const Number before = numbers.data[0];
    MPI_Barrier(numbers.comm);
    MPI_Win_start(target, assertion, numbers.window);
    const Number value = before + 1;
    MPI_Put(&value, 1, MPI_INT64_T, numbers.next(), numbers.at(numbers.next()), 1, MPI_INT64_T, numbers.window);
    MPI_Win_complete(numbers.window);
    while (over == 0) MPI_Win_test(numbers.window, &over);
    EXPECT_EQ(numbers.data[0], value);
  }
  MPI_Group_free(&origin);
  MPI_Group_free(&target);
}

TEST_P(Concurrency, ARequestOutlivesItsWindow) {
  MPI_Request request = MPI_REQUEST_NULL;
  Number value = -1;
  {
    const Numbers numbers(GetParam(), 1);
    MPI_Win_lock_all(0, numbers.window);
    MPI_Rget(&value, 1, MPI_INT64_T, numbers.next(), numbers.at(numbers.next()), 1, MPI_INT64_T, numbers.window,
             &request);
    MPI_Win_unlock_all(numbers.window);
  }
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT_EQ(value, 0);
}

// The records of these fences fill an origin's allowance, and none of them asks for the answer that frees it.
TEST(Fences, APutFollowsAnyNumberOfEmptyOnes) {
  if (size_of() != 2 || ranks_per_node() != 2) GTEST_SKIP() << "only two neighbours get through so many quickly";
  const Numbers numbers(Make::created, 1);
  for (int fence = 0; fence < (1 << 18) + 8; ++fence) MPI_Win_fence(0, numbers.window);
  const Number value = 1 + numbers.rank;
  MPI_Put(&value, 1, MPI_INT64_T, numbers.next(), 0, 1, MPI_INT64_T, numbers.window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, numbers.window);
  EXPECT_EQ(numbers.data[0], 1 + numbers.previous());
}

// With the hint and the setting, a transport that has atomics does these.
TEST(SameOperation, SumsSwapsAndComparisonsOfAllRanksAddUp) {
  constexpr int rounds = 25;
  const int rank = rank_in();
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "accumulate_ops", "same_op_no_op");
  std::int32_t* words = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(rank == 0 ? 32 : 0, 4, hints, MPI_COMM_WORLD, &words, &window);
  MPI_Info_free(&hints);
  ordered_by_peers(words, rank == 0 ? 32 : 0);
  std::fill_n(words, rank == 0 ? 8 : 0, 0);
  MPI_Datatype apart = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT32_T, &apart);
  MPI_Type_commit(&apart);
  MPI_Barrier(MPI_COMM_WORLD);

  MPI_Win_lock_all(0, window);
  const std::array<std::int32_t, 2> steps{1, -1};
  const Number token = Number{1} << 40;
  Number tokens = 0;
  for (int round = 0; round < rounds; ++round) {
    MPI_Accumulate(steps.data(), 2, MPI_INT32_T, 0, 0, 1, apart, MPI_SUM, window);
    Number taken = 0;
    MPI_Fetch_and_op(&token, &taken, MPI_INT64_T, 0, 4, MPI_REPLACE, window);
    for (std::int32_t expected = -1, seen = 0; seen != expected;) {
      expected = seen;
      const std::int32_t next = expected + 1;
      MPI_Compare_and_swap(&next, &expected, &seen, MPI_INT32_T, 0, 1, window);
      MPI_Win_flush_local(0, window);
    }
    tokens += taken / token;
  }
  MPI_Win_unlock_all(window);
  MPI_Allreduce(MPI_IN_PLACE, &tokens, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  const int turns = rounds * size_of();
  EXPECT_EQ(tokens, turns - 1);
  EXPECT_TRUE(rank != 0 || (words[0] == turns && words[1] == turns && words[2] == -turns));
  MPI_Type_free(&apart);
  MPI_Win_free(&window);
}

INSTANTIATE_TEST_SUITE_P(Windows, Concurrency, every_make, name_of_make);

}  // namespace
}  // namespace ranks
