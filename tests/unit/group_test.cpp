#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <random>

#include "kernel/group/algebra.hpp"

namespace weft {
namespace {

using Model = std::vector<ProcessName>;

Ref<Group> group_of(const Model& model) {
  Members members;
  for (const ProcessName& process : model) members.append(process);
  return make_group(std::move(members), nullptr);
}

bool has(const Model& model, const ProcessName& process) { return std::ranges::count(model, process) > 0; }

Model select(const Model& model, auto wanted) {
  Model selected;
  std::ranges::copy_if(model, std::back_inserter(selected), wanted);
  return selected;
}

class RandomGroups : public testing::Test {
 protected:
  static constexpr int job_size = 12;

  RandomGroups() {
    for (const JobId job : {JobId{7}, JobId{3}}) {
      for (int rank = 0; rank < job_size; ++rank) everyone_.push_back({job, Rank{rank}});
    }
  }

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  // As often evenly spaced as shuffled, and from one job or two.
  Model any_model() {
    Model model;
    const std::size_t stride = 1 + below(3);
    for (std::size_t index = below(job_size); index < everyone_.size(); index += stride) {
      model.push_back(everyone_[index]);
    }
    if (below(2) == 0) std::ranges::reverse(model);
    if (below(2) == 0) std::ranges::shuffle(model, random_);
    model.resize(below(model.size() + 1));
    return model;
  }

  void expect_same(const Group& group, const Model& model) {
    ASSERT_EQ(group.size(), model.size());
    EXPECT_EQ(&group == &empty_group(), model.empty());
    for (int rank = 0; rank < group.size(); ++rank) {
      EXPECT_EQ(group.member(Rank{rank}), model[rank]);
      EXPECT_EQ(group.rank_of(model[rank]), Rank{rank});
    }
    for (const ProcessName& process : everyone_) EXPECT_EQ(group.rank_of(process).has_value(), has(model, process));
    EXPECT_EQ(compare(group, *group_of(model)), MPI_IDENT);
  }

  // `selector` is ranks or ranges, which stand for `ranks`.
  void expect_selection(const Model& model, const auto& selector, const std::vector<int>& ranks) {
    Model chosen;
    bool distinct = true;
    for (const int rank : ranks) {
      distinct = distinct && !has(chosen, model[rank]);
      chosen.push_back(model[rank]);
    }
    auto included = include(*group_of(model), selector);
    auto excluded = exclude(*group_of(model), selector);
    ASSERT_EQ(included.error().code, distinct ? MPI_SUCCESS : MPI_ERR_RANK);
    ASSERT_EQ(excluded.error().code, included.error().code);
    if (!distinct) return;
    expect_same(**included, chosen);
    expect_same(**excluded, select(model, [&](const auto& process) { return !has(chosen, process); }));
  }

  Model everyone_;
  std::mt19937 random_{20260101};
};

TEST_F(RandomGroups, SetOperationsAgreeWithVectors) {
  for (int round = 0; round < 2000; ++round) {
    const Model first = any_model();
    Model second = any_model();
    if (round % 8 == 0) std::ranges::shuffle(second = first, random_);
    const Ref<Group> one = group_of(first);
    const Ref<Group> other = group_of(second);

    expect_same(*intersect(*one, *other), select(first, [&](const auto& process) { return has(second, process); }));
    expect_same(*subtract(*one, *other), select(first, [&](const auto& process) { return !has(second, process); }));
    Model both = first;
    std::ranges::copy_if(second, std::back_inserter(both), [&](const auto& process) { return !has(first, process); });
    expect_same(*unite(*one, *other), both);
    const int unequal = std::ranges::is_permutation(first, second) ? MPI_SIMILAR : MPI_UNEQUAL;
    EXPECT_EQ(compare(*one, *other), first == second ? MPI_IDENT : unequal);
  }
}

TEST_F(RandomGroups, SelectionsAgreeWithVectors) {
  for (int round = 0; round < 2000; ++round) {
    const Model model = any_model();
    if (model.empty()) continue;
    std::vector<RankRange> ranges(below(3));
    std::vector<int> ranks;
    for (RankRange& range : ranges) {
      range = {below(model.size()), below(model.size()), 1 + below(4)};
      if (range.last < range.first) range.stride = -range.stride;
      for (int rank = range.first; (range.last - rank) * range.stride >= 0; rank += range.stride) ranks.push_back(rank);
    }
    expect_selection(model, ranges, ranks);
    expect_selection(model, ranks, ranks);
  }
}

TEST(Group, BadRangesAreRefused) {
  const Group group(Members({JobId{1}, Rank{0}}, 2, 4));
  const auto code = [&](RankRange range) { return include(group, std::span(&range, 1)).error().code; };
  EXPECT_EQ(code({0, 3, 0}), MPI_ERR_ARG);
  EXPECT_EQ(code({0, 3, -1}), MPI_ERR_ARG);
  EXPECT_EQ(code({-1, 3, 1}), MPI_ERR_RANK);
  EXPECT_EQ(code({0, 4, 1}), MPI_ERR_RANK);
  EXPECT_EQ(code({INT_MIN, INT_MAX, INT_MAX}), MPI_ERR_RANK);
  EXPECT_EQ(code({0, 4, 3}), MPI_SUCCESS);
  EXPECT_EQ(code({1, 1, INT_MAX}), MPI_SUCCESS);
}

TEST(Group, EvenlySpacedRanksOfAHugeJobTakeNoMemory) {
  const Group world(Members({JobId{1}, Rank{0}}, 1, INT_MAX));
  const RankRange downwards{INT_MAX - 1, 0, -2};
  const Ref<Group> even = *include(world, std::span(&downwards, 1));
  EXPECT_TRUE(even->members().strided());
  EXPECT_EQ(even->size(), 1 << 30);
  EXPECT_EQ(even->rank_of({JobId{1}, Rank{2}}), Rank{(1 << 30) - 2});
  EXPECT_EQ(even->rank_of({JobId{1}, Rank{3}}), std::nullopt);
}

// A quadratic algorithm would not finish.
TEST(Group, LargeShuffledGroupsAreCombined) {
  Model model;
  for (int rank = 0; rank < 200'000; ++rank) model.push_back({JobId{1}, Rank{rank}});
  const Ref<Group> world = group_of(model);
  std::ranges::shuffle(model, std::mt19937(5));
  const Ref<Group> shuffled = group_of(model);
  EXPECT_EQ(compare(*shuffled, *world), MPI_SIMILAR);
  EXPECT_TRUE(intersect(*world, *shuffled)->members().strided());
}

}  // namespace
}  // namespace weft
