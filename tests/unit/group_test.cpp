#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <random>

#include "kernel/control/job.hpp"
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
  static constexpr int job_size = 40;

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
    if (below(3) == 0) std::ranges::shuffle(model, random_);
    // Interleaved runs, as a transposed grid has them.
    const int columns = 1 + below(4);
    std::ranges::stable_sort(model, {}, [&](const ProcessName& process) { return number(process.rank) % columns; });
    std::ranges::rotate(model, model.begin() + below(model.size()) * below(2));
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
  EXPECT_EQ(even->members().run_count(), 1);
  EXPECT_EQ(even->size(), 1 << 30);
  EXPECT_EQ(even->rank_of({JobId{1}, Rank{2}}), Rank{(1 << 30) - 2});
  EXPECT_EQ(even->rank_of({JobId{1}, Rank{3}}), std::nullopt);
}

// Looking at each member would take minutes.
TEST(Group, OperationsOnAHugeJobGiveRuns) {
  const Group world(Members({JobId{1}, Rank{0}}, 1, INT_MAX));
  const auto runs = [](const Ref<Group>& group) { return std::pair(group->members().run_count(), group->size()); };
  const int servers[] = {1'000'000, 0};
  const Ref<Group> workers = *exclude(world, servers);
  EXPECT_EQ(runs(workers), std::pair(2, INT_MAX - 2));
  EXPECT_EQ(workers->rank_of({JobId{1}, Rank{1'000'001}}), Rank{999'999});
  EXPECT_EQ(runs(subtract(world, *workers)), std::pair(1, 2));
  EXPECT_EQ(runs(intersect(world, *workers)), runs(workers));

  const RankRange evens{0, INT_MAX - 1, 2};
  const Ref<Group> even = *include(world, std::span(&evens, 1));
  const Ref<Group> odd = *exclude(world, std::span(&evens, 1));
  const Ref<Group> both = unite(*odd, *even);
  EXPECT_EQ(runs(both), std::pair(2, INT_MAX));
  EXPECT_EQ(both->rank_of({JobId{1}, Rank{4}}), Rank{odd->size() + 2});
  EXPECT_EQ(compare(world, *both), MPI_SIMILAR);
  EXPECT_EQ(runs(intersect(*even, *workers)), std::pair(2, even->size() - 2));
}

// `keys` has a number for the node of each rank.
void expect_distribution(const Distribution& distribution, const std::vector<int>& keys) {
  std::vector<int> seen;
  std::vector<int> nodes;
  for (const int key : keys) {
    nodes.push_back(static_cast<int>(std::ranges::find(seen, key) - seen.begin()));
    if (nodes.back() == std::ssize(seen)) seen.push_back(key);
  }
  ASSERT_EQ(distribution.size(), keys.size());
  ASSERT_EQ(distribution.node_count(), seen.size());
  EXPECT_EQ(distribution.consecutive(), std::ranges::is_sorted(nodes));
  std::vector<std::vector<int>> ranks(seen.size());
  for (int rank = 0; rank < distribution.size(); ++rank) {
    EXPECT_EQ(distribution.node_of(rank), nodes[rank]);
    ranks[nodes[rank]].push_back(rank);
  }
  for (int node = 0; node < distribution.node_count(); ++node) {
    EXPECT_EQ(distribution.ranks_on(node), ranks[node]);
    EXPECT_EQ(distribution.first_rank(node), ranks[node].front());
  }
}

TEST_F(RandomGroups, NodeMapsAgreeWithVectors) {
  for (int round = 0; round < 3000; ++round) {
    DistributionBuilder builder;
    std::vector<int> keys;
    while (std::ssize(keys) < job_size) {
      const int first = below(4), nodes = 1 + below(4), each = 1 + below(5), ranks = 1 + below(job_size - keys.size());
      builder.deal(first, nodes, each, ranks);
      for (int rank = 0; rank < ranks; ++rank) keys.push_back(first + rank / each % nodes);
    }
    const NodeBlocks blocks = builder.finish();
    const Job job{.self = everyone_[below(job_size)], .size = job_size, .distribution = Distribution(blocks)};
    expect_distribution(job.distribution, keys);

    const Model model = round % 8 == 0 ? Model(everyone_.begin(), everyone_.begin() + job_size) : any_model();
    if (model.empty()) continue;
    const bool one_job = std::ranges::count(model, job.self.job, &ProcessName::job) == std::ssize(model);
    std::vector<int> member_keys;
    std::vector<int> neighbours;
    for (int rank = 0; rank < std::ssize(model); ++rank) {
      member_keys.push_back(one_job ? keys[number(model[rank].rank)] : rank);
      if (one_job ? job.is_local(model[rank].rank) : model[rank] == job.self) neighbours.push_back(rank);
    }
    const NodeMap map(group_of(model)->members(), job);
    expect_distribution(map.distribution, member_keys);
    EXPECT_EQ(map.neighbours, neighbours);
    EXPECT_EQ(map.own_node, neighbours.empty() ? -1 : map.listed()[neighbours.front()]);
  }
}

TEST(Distribution, RegularPlacementsTakeOneBlock) {
  for (const int each : {1, 2, 100}) {
    DistributionBuilder builder;
    for (int rank = 0; rank < 9'951; ++rank) builder.add(700 - rank / each % 100);
    EXPECT_EQ(builder.finish().size(), 1);
  }
}

// A quadratic algorithm would not finish.
TEST(Group, LargeShuffledGroupsAreCombined) {
  Model model;
  for (int rank = 0; rank < 200'000; ++rank) model.push_back({JobId{1}, Rank{rank}});
  const Ref<Group> world = group_of(model);
  std::ranges::shuffle(model, std::mt19937(5));
  const Ref<Group> shuffled = group_of(model);
  EXPECT_EQ(compare(*shuffled, *world), MPI_SIMILAR);
  EXPECT_EQ(intersect(*world, *shuffled)->members().run_count(), 1);
}

}  // namespace
}  // namespace weft
