#include "kernel/messaging/payload_store.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <vector>

namespace weft {
namespace {

// Holds that many blocks at once, and then gives them back. Says which they were.
std::set<std::byte*> pass_backlog(PayloadStore& store, int count, Bytes size) {
  std::set<std::byte*> blocks;
  for (int taken = 0; taken < count; ++taken) blocks.insert(store.take(size));
  for (std::byte* block : blocks) store.give_back(block, size);
  return blocks;
}

TEST(PayloadStore, GivesEachSizeItsRoomAndLittleMore) {
  for (Bytes size = 0; size <= PayloadStore::longest; size += size < 600 ? 1 : (size + 60) / 61) {
    PayloadStore store(PayloadStore::highest_budget);
    store.give_back(store.take(size), size);
    EXPECT_GE(store.spare_bytes(), size);
    EXPECT_LE(store.spare_bytes(), size + std::max<Bytes>(size / 8, 16));
  }
  PayloadStore store(PayloadStore::highest_budget);
  store.give_back(store.take(PayloadStore::longest), PayloadStore::longest);
  EXPECT_EQ(store.spare_bytes(), PayloadStore::longest);
}

TEST(PayloadStore, ABacklogGetsTheMemoryOfTheOneBefore) {
  constexpr Bytes size = 60'000;
  PayloadStore store(PayloadStore::highest_budget);
  const std::set<std::byte*> blocks = pass_backlog(store, 64, size);
  EXPECT_GE(store.spare_bytes(), 64 * size);
  std::set<std::byte*> again;
  for (int count = 0; count < 64; ++count) again.insert(store.take(size + count));
  EXPECT_EQ(again, blocks);
  for (std::byte* block : again) store.give_back(block, size);
}

TEST(PayloadStore, KeepsLittleMoreThanItsRecentBacklogs) {
  constexpr Bytes longest = 100'000;
  PayloadStore store(PayloadStore::highest_budget);
  pass_backlog(store, 50, longest);
  std::mt19937 random(1);
  for (int step = 0; step < 10'000; ++step) {
    const auto size = static_cast<Bytes>(1 + random() % longest);
    store.give_back(store.take(size), size);
    ASSERT_LE(store.spare_bytes(), 70 * longest);
  }
  EXPECT_LE(store.spare_bytes(), 2 * longest);
}

TEST(PayloadStore, KeepsItsBudgetAndNeverGivesABlockTwice) {
  constexpr Bytes budget = 200'000;
  std::mt19937 random(1);
  PayloadStore store(budget);
  std::vector<std::pair<std::byte*, Bytes>> held;
  Bytes in_use = 0;
  for (int step = 0; step < 20'000 || !held.empty(); ++step) {
    if (step < 20'000 && (held.empty() || random() % 4 < (step / 200 % 2 == 0 ? 3U : 1U))) {
      const auto size = static_cast<Bytes>(1 + random() % (2U << random() % 16));
      std::fill_n(held.emplace_back(store.take(size), size).first, size, static_cast<std::byte>(size));
      in_use += size;
    } else {
      std::swap(held[random() % held.size()], held.back());
      const auto [block, size] = held.back();
      held.pop_back();
      ASSERT_EQ(std::count(block, block + size, static_cast<std::byte>(size)), size);
      store.give_back(block, size);
      in_use -= size;
    }
    ASSERT_LE(store.spare_bytes(), std::max<Bytes>(budget - in_use, 0));
  }
}

}  // namespace
}  // namespace weft
