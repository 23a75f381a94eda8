#include "kernel/communicator/context_block.hpp"

#include <gtest/gtest.h>

#include <climits>
#include <deque>
#include <random>
#include <unordered_set>

#include "kernel/messaging/envelope.hpp"

namespace weft {
namespace {

// As a blocking or a nonblocking duplication gets it.
ContextBlock child_of(ContextBlock& parent, Mint& mint, bool blocking) {
  if (parent.exhausted() && !blocking) {
    const ContextBlock child = mint.mint_on(parent.next_lane());
    parent.skip_child();
    return child;
  }
  if (parent.exhausted()) parent.refill(mint.mint_refill(parent));
  return parent.take_child();
}

TEST(ContextBlock, NoContextOfARandomFamilyRepeats) {
  std::mt19937 random(11);
  std::deque<Mint> mints;
  for (int rank = 0; rank < 5; ++rank) mints.emplace_back(Rank{rank}, 5);
  std::vector<ContextBlock> family{ContextBlock::of_world(), ContextBlock::of_self(), mints[0].mint(), mints[4].mint()};
  for (int round = 0; round < 100'000; ++round) {
    // Old members get many children, and young ones make the family deep.
    const std::size_t age = random() % std::min<std::size_t>(family.size(), 1U << random() % 12);
    ContextBlock& parent = family[random() % 2 == 0 ? age : family.size() - 1 - age];
    family.push_back(child_of(parent, mints[random() % mints.size()], random() % 4 != 0));
  }
  std::unordered_set<Context> seen{Context{0}, notes_context};
  for (const ContextBlock& block : family) {
    ASSERT_LT(number(block.own()), std::uint64_t{1} << minted_bits);
    ASSERT_TRUE(seen.insert(block.own()).second);
  }
}

TEST(ContextBlock, ConsecutiveChildrenTakeTheLanesInTurn) {
  Mint mint(Rank{0}, 2);
  ContextBlock parent = ContextBlock::of_world();
  EXPECT_EQ(lane_of(parent.own()), 0);
  for (int generation = 0; generation < 6; ++generation) {
    ContextBlock untouched = parent;
    for (int child = 1; child < 2000; ++child) {
      const Context context = child_of(parent, mint, child % 5 == 0).own();
      ASSERT_EQ(lane_of(context), (lane_of(untouched.own()) + child) % lane_count);
    }
    parent = child_of(untouched, mint, true);
  }
}

TEST(ContextBlock, AMintThatRunsOutSaysSoBeforeItReachesTheNextRank) {
  Mint mint(Rank{INT_MAX - 2}, INT_MAX);
  const Context next_ranks_first = Mint(Rank{INT_MAX - 1}, INT_MAX).mint().own();
  int minted = 0;
  for (ContextBlock block = mint.mint(); block.check(); block = mint.mint()) {
    ASSERT_LT(block.own(), next_ranks_first);
    ++minted;
  }
  EXPECT_GT(minted, 10'000);
  EXPECT_EQ(mint.mint().check().error().code, MPI_ERR_OTHER);
}

}  // namespace
}  // namespace weft
