#include "kernel/memory/free_space.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace weft {
namespace {

TEST(FreeSpace, HandsOutEachAddressOnceAndBecomesWholeAgain) {
  constexpr std::uintptr_t first = 24;
  constexpr Bytes size = 2000;
  std::mt19937 random(1);
  FreeSpace space;
  space.add(first, size);
  std::string model = std::string(first, 'x') + std::string(size, '.');
  std::vector<std::pair<std::uintptr_t, Bytes>> taken;
  for (int step = 0; step < 3000 || !taken.empty(); ++step) {
    if (!taken.empty() && (step >= 3000 || random() % 5 < 2)) {
      std::swap(taken[random() % taken.size()], taken.back());
      space.add(taken.back().first, taken.back().second);
      std::fill_n(&model[taken.back().first], taken.back().second, '.');
      taken.pop_back();
      continue;
    }
    const auto length = static_cast<Bytes>(1 + random() % 60);
    const Bytes alignment = Bytes{1} << random() % 5;
    const std::optional<std::uintptr_t> start = space.take(length, alignment);
    if (!start) {
      ASSERT_EQ(model.find(std::string(length + alignment - 1, '.')), std::string::npos);
      continue;
    }
    ASSERT_EQ(*start % alignment, 0U);
    ASSERT_EQ(model.substr(*start, length), std::string(length, '.'));
    std::fill_n(&model[*start], length, 'x');
    taken.emplace_back(*start, length);
  }
  EXPECT_EQ(space.ranges(), (FreeSpace::Ranges{{first, size}}));
}

}  // namespace
}  // namespace weft
