#include "kernel/communicator/balance.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <vector>

namespace weft {
namespace {

using Extents = std::vector<int>;

Extents balanced(int size, Extents extents) { return balance(size, extents) ? extents : Extents{}; }

// Every way to continue `start` with `count` factors that do not increase, in dictionary order.
void list_factorings(int product, int count, Extents start, std::vector<Extents>& all) {
  if (count == 0 && product == 1) all.push_back(start);
  const int largest = start.empty() ? product : start.back();
  start.push_back(0);
  for (int factor = 1; count > 0 && factor <= largest; ++factor) {
    start.back() = factor;
    if (product % factor == 0) list_factorings(product / factor, count - 1, start, all);
  }
}

TEST(Balance, AgreesWithAnExhaustiveSearch) {
  for (int size = 1; size <= 1500; ++size) {
    for (int count = 1; count <= 5; ++count) {
      std::vector<Extents> all;
      list_factorings(size, count, {}, all);
      const auto merit = [](const Extents& extents) {
        return std::pair(extents.back() - extents.front(), Extents(extents.rbegin(), extents.rend()));
      };
      ASSERT_EQ(balanced(size, Extents(count)), std::ranges::max(all, {}, merit)) << size;
    }
  }
}

TEST(Balance, BreaksTiesByTheSmallestExtents) {
  EXPECT_EQ(balanced(5040, Extents(3)), (Extents{21, 16, 15}));  // not 20, 18, 14
}

TEST(Balance, KeepsTheExtentsThatAreGiven) {
  EXPECT_EQ(balanced(6, {0, 3, 0}), (Extents{2, 3, 1}));
  EXPECT_EQ(balanced(6, {2, 3}), (Extents{2, 3}));
  EXPECT_TRUE(balance(1, {}));
}

TEST(Balance, RefusesWhatCannotBeMet) {
  EXPECT_EQ(balanced(7, {0, 3, 0}), Extents{});
  EXPECT_EQ(balanced(12, {2, 3}), Extents{});
  EXPECT_EQ(balanced(6, {-1, 0}), Extents{});
  EXPECT_EQ(balanced(0, {0}), Extents{});
  EXPECT_EQ(balanced(4, {65536, 65536, 0}), Extents{});
}

TEST(Balance, FactorsTheHardestInts) {
  // The int with the most divisors, the greatest prime, a power of two, and a large prime among many small ones.
  for (const int size : {2'095'133'040, INT_MAX, 1 << 30, 2971 * 720'720}) {
    for (int count = 1; count <= 40; ++count) {
      const Extents extents = balanced(size, Extents(count));
      EXPECT_EQ(std::reduce(extents.begin(), extents.end(), 1, std::multiplies()), size);
      EXPECT_TRUE(std::ranges::is_sorted(extents, std::greater()));
    }
  }
  EXPECT_EQ(balanced(1 << 30, Extents(3)), (Extents{1024, 1024, 1024}));
}

}  // namespace
}  // namespace weft
