// OpenSHMEM's heap, teams, contexts and collectives.
#include <array>
#include <complex>
#include <cstring>
#include <numeric>
#include <random>

#include "tests/ranks/symmetric.hpp"

namespace ranks {
namespace {

TEST(Heap, RandomBlocksAreSymmetricApartAndAligned) {
  struct Block {
    char* bytes = nullptr;
    std::size_t size = 0;
    char mark = 0;
  };
  std::array<Block, 8> blocks;
  std::mt19937 random(7);
  for (int step = 1; step < 120; ++step) {
    auto& [bytes, size, mark] = blocks[random() % blocks.size()];
    EXPECT_EQ(std::count(bytes, bytes + size, mark), size) << step;
    const std::size_t wanted = 1 + random() % (1 << random() % 17);
    if (const unsigned way = random() % 3; way == 0) {
      bytes = static_cast<char*>(shmem_realloc(bytes, wanted));
      EXPECT_EQ(std::count(bytes, bytes + std::min(size, wanted), mark), std::min(size, wanted)) << step;
    } else {
      shmem_free(bytes);
      const std::size_t alignment = way == 1 ? 8 << random() % 20 : 16;
      bytes = static_cast<char*>(way == 1 ? shmem_align(alignment, wanted) : shmem_calloc(wanted, 1));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(bytes) % alignment, 0);
      EXPECT_TRUE(way == 1 || std::count(bytes, bytes + wanted, 0) == static_cast<long>(wanted));
    }
    size = wanted;
    mark = static_cast<char>(step);
    ordered_by_peers(bytes, size);
    shmem_sync_all();
    shmem_putmem(bytes, std::string(size, mark).data(), size, next_pe());
    shmem_barrier_all();
  }
  for (const Block& block : blocks) shmem_free(block.bytes);
}

TEST(Heap, GrowsAndRefusesOnlyWhatNoMachineHas) {
  constexpr std::size_t count = 40 << 20;
  auto* vast = static_cast<long*>(shmem_malloc(count * sizeof(long)));
  ASSERT_NE(vast, nullptr);
  ordered_by_peers(&vast[count - 1], sizeof(long));
  shmem_p(&vast[count - 1], long{me()}, next_pe());
  shmem_barrier_all();
  for (const std::size_t size : {std::size_t{1} << 58, SIZE_MAX}) EXPECT_EQ(shmem_realloc(vast, size), nullptr);
  EXPECT_EQ(vast[count - 1], previous_pe());
  EXPECT_EQ(shmem_calloc(SIZE_MAX / 2, 4), nullptr);
  EXPECT_EQ(shmem_malloc(0), nullptr);
  EXPECT_EQ(shmem_realloc(vast, 0), nullptr);
}

TEST(Heap, StaysSymmetricIfPesAskForDifferentSizes) {
  const Longs uneven(Home::heap, 1 + 100 * me());
  const Longs after(Home::heap, 1);
  shmem_p(after.data(), 1L + me(), next_pe());
  shmem_barrier_all();
  EXPECT_EQ(after[0], 1 + previous_pe());
}

TEST(Teams, AContextNumbersPesAsItsTeamDoes) {
  shmem_team_t reversed = SHMEM_TEAM_INVALID;
  const shmem_team_config_t wanted{3};
  ASSERT_EQ(
      shmem_team_split_strided(SHMEM_TEAM_WORLD, pes() - 1, -1, pes(), &wanted, SHMEM_TEAM_NUM_CONTEXTS, &reversed), 0);
  shmem_team_config_t config{};
  shmem_team_get_config(reversed, SHMEM_TEAM_NUM_CONTEXTS, &config);
  EXPECT_EQ(config.num_contexts, 3);
  EXPECT_EQ(shmem_team_my_pe(reversed), pes() - 1 - me());
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  ASSERT_EQ(shmem_team_create_ctx(reversed, 0, &context), 0);
  shmem_team_t found = SHMEM_TEAM_INVALID;
  shmem_ctx_get_team(context, &found);
  EXPECT_EQ(found, reversed);
  const Longs longs(Home::globals, 1);
  shmem_p(context, longs.data(), long{me()}, me());
  shmem_team_destroy(reversed);
  shmem_sync_all();
  EXPECT_EQ(longs[0], pes() - 1 - me());
}

TEST(Teams, SplitIntoRowsAndColumnsAndRefuseWhatIsNoSubset) {
  shmem_team_t row = SHMEM_TEAM_INVALID;
  shmem_team_t column = SHMEM_TEAM_INVALID;
  ASSERT_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, nullptr, 0, &row, nullptr, 0, &column), 0);
  EXPECT_EQ(shmem_team_n_pes(row), std::min(2, pes() - me() / 2 * 2));
  EXPECT_EQ(shmem_team_n_pes(column), (pes() + 1 - me() % 2) / 2);
  for (int pe = 0; pe < pes(); ++pe) {
    EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, column), pe % 2 == me() % 2 ? pe / 2 : -1);
    EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED),
              pe / ranks_per_node() == me() / ranks_per_node() ? pe % ranks_per_node() : -1);
  }
  const int own = me();
  int least = -1;
  shmem_min_reduce(row, &least, &own, 1);
  EXPECT_EQ(least, me() / 2 * 2);
  shmem_team_destroy(row);
  shmem_team_destroy(column);
  for (const auto [start, stride, size] : {std::array{0, 1, pes() + 1}, {-1, 1, 1}, {0, 0, 2}, {0, 1, 0}, {0, -1, 2}}) {
    EXPECT_NE(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, nullptr, 0, &row), 0);
    EXPECT_EQ(row, SHMEM_TEAM_INVALID);
  }
}

// Enough rounds for the node's plugin to take over.
TEST(Collectives, MoveAndCombineAsTheyShould) {
  for (long round = 0; round < 12; ++round) {
    const int root = static_cast<int>(round % pes());
    std::vector<long> from(3 * pes(), round + me());
    std::vector<long> to(3 * pes() * pes(), -1);
    shmem_broadcast(SHMEM_TEAM_WORLD, to.data(), from.data(), 2, root);
    EXPECT_TRUE(to[1] == round + root && to[2] == -1);
    shmem_collect(SHMEM_TEAM_WORLD, to.data(), from.data(), me());
    for (int pe = 0, at = 0; pe < pes(); at += pe++) EXPECT_EQ(std::count(&to[at], &to[at + pe], round + pe), pe);
    shmem_fcollect(SHMEM_TEAM_WORLD, to.data(), from.data(), 2);
    EXPECT_EQ(to[2 * pes() - 1], round + pes() - 1);
    std::iota(from.begin(), from.end(), 100 * me());
    shmem_alltoalls(SHMEM_TEAM_WORLD, to.data(), from.data(), 2, 3, 1);
    for (long pe = 0; pe < pes(); ++pe) EXPECT_EQ(to[2 * pe], 100 * pe + 3L * me());
    shmem_alltoall(SHMEM_TEAM_WORLD, from.data(), from.data(), 3);
    for (long pe = 0; pe < pes(); ++pe) EXPECT_EQ(from[3 * pe + 2], 100 * pe + 3L * me() + 2);
    std::complex<double> number(me(), 1);
    auto* in_place = reinterpret_cast<__complex__ double*>(&number);
    shmem_sum_reduce(SHMEM_TEAM_WORLD, in_place, in_place, 1);
    EXPECT_EQ(number, std::complex<double>(pes() * (pes() - 1) / 2.0, pes()));
  }
}

TEST(Collectives, OverAnActiveSetInvolveItsMembersAlone) {
  static long sync[SHMEM_SYNC_SIZE];
  const int first = me() % 2;
  const int size = (pes() + 1 - first) / 2;
  for (int round = 0; round <= first; ++round) {
    const long own = 10 + me();
    long result = -1;
    shmem_broadcast64(&result, &own, 1, 0, first, 1, size, sync);
    EXPECT_EQ(result, me() == first ? -1 : 10 + first);
    shmem_long_max_to_all(&result, &own, 1, first, 1, size, nullptr, sync);
    EXPECT_EQ(result, 10 + first + 2 * (size - 1));
    shmem_barrier(first, 1, size, sync);
  }
}

TEST(Mpi, HasTheSameRanksAndMayUseSymmetricMemory) {
  EXPECT_EQ(rank_in(), me());
  const Longs longs(Home::globals, 2);
  shmem_p(&longs[0], long{me()}, next_pe());
  shmem_quiet();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Sendrecv(&longs[0], 1, MPI_LONG, previous_pe(), 0, &longs[1], 1, MPI_LONG, next_pe(), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  EXPECT_EQ(longs[1], me());
}

}  // namespace
}  // namespace ranks
