// OpenSHMEM's puts, gets, atomics, ordering, waits and locks. MPI is in use around it.
#include <unistd.h>

#include <array>
#include <atomic>
#include <future>
#include <numeric>
#include <random>
#include <thread>

#include "tests/ranks/symmetric.hpp"

namespace ranks {
namespace {

class OpenShmem : public testing::Environment {
  void SetUp() override {
    std::promise<void> started;
    std::jthread other;
    if (globals_are_private()) other = std::jthread([&] { started.get_future().wait(); });
    int provided = -1;
    EXPECT_EQ(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided), 0);
    EXPECT_EQ(provided, SHMEM_THREAD_MULTIPLE);
    started.set_value();
  }
  void TearDown() override { shmem_finalize(); }
};

[[maybe_unused]] const auto* const open_shmem = testing::AddGlobalTestEnvironment(new OpenShmem);

class Access : public testing::TestWithParam<Home> {};
INSTANTIATE_TEST_SUITE_P(, Access, every_home, name_of_home);

TEST_P(Access, NeighboursAndNoOthersAreMapped) {
#ifdef __SANITIZE_THREAD__
  if (GetParam() == Home::globals) GTEST_SKIP() << "the sanitizer's own thread keeps them private";
#endif
  const Longs longs(GetParam(), 1);
  longs[0] = me();
  shmem_barrier_all();
  for (int pe = 0; pe < pes(); ++pe) {
    const bool shares = GetParam() == Home::heap || !globals_are_private();
    const auto* mapped = static_cast<const long*>(shmem_ptr(longs.data(), pe));
    EXPECT_EQ(mapped != nullptr, pe == me() || (shares && pe / ranks_per_node() == me() / ranks_per_node())) << pe;
    EXPECT_EQ(mapped != nullptr ? *mapped : shmem_g(longs.data(), pe), pe);
    EXPECT_EQ(shmem_addr_accessible(longs.data(), pe), 1);
  }
  const long on_stack = 0;
  EXPECT_EQ(shmem_addr_accessible(&on_stack, 0), 0);
  EXPECT_EQ(shmem_ptr(&on_stack, 0), nullptr);
}

// Only a fence lies between operations that overwrite each other, and their sizes take every way that there is.
TEST_P(Access, RandomFencedOperationsMatchAModel) {
  constexpr std::size_t length = 40000;
  const Longs there(GetParam(), length);
  std::vector<long> model(length);
  std::mt19937_64 random(me());
  for (long step = 1; step <= 300; ++step) {
    const std::size_t stride = 1 + random() % 2;
    const std::size_t count = 1 + random() % (length / stride >> random() % 16 | 1) / 2;
    const std::size_t at = random() % 64;
    std::vector<long> values(count);
    std::iota(values.begin(), values.end(), step << 20);
    switch (random() % 6) {
      case 0:
        shmem_iput(&there[at], values.data(), stride, 1, count, next_pe());
        for (std::size_t index = 0; index < count; ++index) model[at + index * stride] = values[index];
        break;
      case 1: shmem_p(&there[at], model[at] = step, next_pe()); break;
      case 2:
        shmem_atomic_add(&there[at], step, next_pe());
        model[at] += step;
        break;
      case 3: EXPECT_EQ(shmem_atomic_swap(&there[at], step, next_pe()), std::exchange(model[at], step)) << step; break;
      default: shmem_put(&there[at], values.data(), count, next_pe()), std::ranges::copy(values, &model[at]);
    }
    shmem_fence();
    if (step % 30 != 0) continue;
    shmem_quiet();
    std::vector<long> seen(length);
    shmem_get_nbi(seen.data(), there.data(), length / 2, next_pe());
    for (const std::size_t first : {length / 2, length / 2 + 1}) {
      shmem_iget(&seen[first], &there[first], 2, 2, length / 4, next_pe());
    }
    shmem_quiet();
    EXPECT_TRUE(seen == model) << step;
  }
}

TEST_P(Access, DataComesBeforeItsFlagOrSignalWhereverEachIs) {
  const Longs data(GetParam(), Longs::most - 2);
  const Longs other(GetParam() == Home::heap ? Home::globals : Home::heap, 2);
  long round = 0;
  for (const std::size_t count : {std::size_t{1}, std::size_t{700}, std::size_t{5000}, data.size() - 1}) {
    for (long* flag : {&data.back(), &other[0]}) {
      for (const bool signals : {false, true}) {
        const std::vector<long> values(count, ++round);
        auto* signal = reinterpret_cast<std::uint64_t*>(flag);
        if (signals) {
          shmem_put_signal_nbi(data.data(), values.data(), count, signal, round, SHMEM_SIGNAL_SET, next_pe());
          EXPECT_EQ(shmem_signal_wait_until(signal, SHMEM_CMP_GE, round), round);
        } else {
          shmem_put_nbi(data.data(), values.data(), count, next_pe());
          shmem_fence();
          shmem_atomic_set(flag, round, next_pe());
          shmem_wait_until(flag, SHMEM_CMP_EQ, round);
        }
        EXPECT_EQ(data[count - 1], round);
        EXPECT_EQ(std::ranges::count(data.first(count), round), count);
        shmem_barrier_all();
      }
    }
  }
}

TEST_P(Access, AtomicsOfAllPesAndThreadsAddUp) {
  constexpr long rounds = 100;
  const Longs counters(GetParam(), 2);
  const auto work = [&] {
    shmem_ctx_t context = SHMEM_CTX_INVALID;
    ASSERT_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
    long latest = -1;
    for (long round = 0; round < rounds; ++round) {
      const long former = shmem_atomic_fetch_inc(context, &counters[0], 0);
      EXPECT_GT(former, std::exchange(latest, former));
      for (int more = 0; more < 50; ++more) shmem_atomic_add(context, &counters[0], 2L, 0);
      for (long guess = 0, found = -1; found != guess;) {
        guess = std::max(found, 0L);
        found = shmem_atomic_compare_swap(context, &counters[1], guess, guess + 1, 0);
      }
    }
    shmem_ctx_destroy(context);
  };
  {
    const std::jthread other(work);
    work();
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_atomic_fetch(&counters[0], 0), 2 * pes() * rounds * 101);
  EXPECT_EQ(shmem_atomic_fetch(&counters[1], 0), 2 * pes() * rounds);
}

TEST_P(Access, EachAtomicHasItsEffectOnItsWordAlone) {
  const Longs longs(GetParam(), 2);
  auto* words = reinterpret_cast<unsigned*>(longs.data());
  const int pe = next_pe();
  shmem_atomic_set(words, 0xf0U, pe);
  shmem_atomic_or(words, 0x0cU, pe);
  EXPECT_EQ(shmem_atomic_fetch_and(words, 0x3fU, pe), 0xfcU);
  EXPECT_EQ(shmem_atomic_fetch_xor(words, 0xffffffffU, pe), 0x3cU);
  std::array<unsigned, 3> formers{};
  shmem_atomic_fetch_add_nbi(&formers[0], words, 0x40U, pe);
  shmem_atomic_compare_swap_nbi(&formers[1], words, 4U, 9U, pe);
  shmem_atomic_compare_swap_nbi(&formers[2], words, 3U, 7U, pe);
  shmem_quiet();
  EXPECT_EQ(formers, (std::array{0xffffffc3U, 3U, 3U}));
  EXPECT_EQ(shmem_g(longs.data(), pe), 7);
  auto* real = reinterpret_cast<double*>(&longs[1]);
  shmem_atomic_set(real, -2.5, pe);
  EXPECT_EQ(shmem_atomic_swap(real, 0.25, pe), -2.5);
  EXPECT_EQ(shmem_double_fetch(real, pe), 0.25);
}

TEST_P(Access, ATargetNeedMakeNoCall) {
  const Longs flag(GetParam(), 1);
  if (me() == 0) {
    for (int pe = 0; pe < pes(); ++pe) EXPECT_EQ(shmem_atomic_fetch_add(flag.data(), 5L, pe), 0);
  }
  while (std::atomic_ref(flag[0]).load() == 0) usleep(200);
  EXPECT_EQ(flag[0], 5);
}

TEST_P(Access, LocksExcludeAndEndAsTheyBegan) {
  constexpr int rounds = 40;
  const Longs longs(GetParam(), 3);
  for (int round = 0; round < rounds; ++round) {
    if (round % 2 == 0 || shmem_test_lock(&longs[1]) != 0) shmem_set_lock(&longs[1]);
    shmem_p(&longs[2], shmem_g(&longs[2], 0) + 1, 0);
    shmem_clear_lock(&longs[1]);
  }
  shmem_barrier_all();
  EXPECT_EQ(shmem_g(&longs[2], 0), rounds * pes());
  EXPECT_EQ(longs[1], 0);
  if (me() == 0) shmem_set_lock(&longs[0]);
  shmem_barrier_all();
  if (me() != 0) {
    EXPECT_EQ(shmem_test_lock(&longs[0]), 1);
  }
  shmem_barrier_all();
  if (me() == 0) shmem_clear_lock(&longs[0]);
}

TEST(Waits, HeedExclusionsAndComeToEveryVariable) {
  const Longs longs(Home::heap, 4);
  for (const int index : {0, 2, 3}) shmem_atomic_set(&longs[index], -1L - index, next_pe());
  std::array excluded{0, 1, 0, 0};
  shmem_wait_until_all(longs.data(), 4, excluded.data(), SHMEM_CMP_LT, 0L);
  EXPECT_EQ(shmem_test_all(longs.data(), 4, nullptr, SHMEM_CMP_LT, 0L), 0);
  std::array<int, 4> times{};
  for (int call = 0; call < 200; ++call) ++times.at(shmem_wait_until_any(longs.data(), 4, nullptr, SHMEM_CMP_NE, 0L));
  EXPECT_TRUE(times[0] > 0 && times[1] == 0 && times[2] > 0 && times[3] > 0);
  std::array<long, 4> values{-1, 0, 7, -4};
  std::array<std::size_t, 4> indices{};
  EXPECT_EQ(shmem_test_some_vector(longs.data(), 4, indices.data(), excluded.data(), SHMEM_CMP_EQ, values.data()), 2);
  EXPECT_EQ(indices, (std::array<std::size_t, 4>{0, 3}));
  EXPECT_EQ(shmem_test_any(longs.data(), 4, nullptr, SHMEM_CMP_GT, 0L), SIZE_MAX);
  excluded.fill(1);
  EXPECT_EQ(shmem_wait_until_any(longs.data(), 4, excluded.data(), SHMEM_CMP_GT, 0L), SIZE_MAX);
  EXPECT_EQ(shmem_wait_until_some(longs.data(), 4, indices.data(), excluded.data(), SHMEM_CMP_GT, 0L), 0);
}

TEST(Globals, KeepTheirValuesAndConstantsCanBeRead) {
  static long initialized = 42;
  static const long double constant = 1.5L;
  EXPECT_EQ(shmem_g(&initialized, next_pe()), 42);
  EXPECT_EQ(shmem_g(&constant, next_pe()), 1.5L);
}

}  // namespace
}  // namespace ranks
