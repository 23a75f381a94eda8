// A cost model for the classic planner: how rounds, bytes and plans grow with the job.
#include <gtest/gtest.h>

#include <bit>
#include <cstdlib>
#include <deque>
#include <unordered_map>

#include "tests/unit/classic_plans.hpp"

namespace weft::simulator {
namespace {

constexpr Bytes kibi = 1 << 10;
constexpr Bytes mebi = 1 << 20;
constexpr classic::Tuning usual{
    {8, 4, 512, 16 * kibi, 16 * kibi, 256 * kibi}, {4, 4, 4 * kibi, 64 * kibi, 512 * kibi, mebi}, 16};

enum class Layout { one_node, rank_a_node, by_node, round_robin };
constexpr std::array layouts{Layout::one_node, Layout::rank_a_node, Layout::by_node, Layout::round_robin};
constexpr int ranks_per_node = 16;

// A collective with the root 0. `length` is that of a vector, or of one rank's block.
struct Job {
  weft_collective collective;
  int size;
  Layout layout;
  Bytes length;
  std::uint32_t flags = WEFT_COMMUTATIVE;

  int node_count() const { return layout == Layout::rank_a_node ? size : (size - 1) / ranks_per_node + 1; }
  NodeBlocks blocks() const {
    if (layout == Layout::one_node) return {};
    return {{0, size, 0, node_count(), layout == Layout::by_node ? ranks_per_node : 1, node_count()}};
  }

  Ref<const Plan> plan(int rank) const {
    const bool root = rank == 0;
    const Bytes all = length * size;
    std::pair<Bytes, Bytes> sizes{length, length};
    if (collective == WEFT_BARRIER) sizes = {0, 0};
    if (collective == WEFT_BROADCAST) sizes = {root ? length : 0, root ? 0 : length};
    if (collective == WEFT_GATHER) sizes = {length, root ? all : 0};
    if (collective == WEFT_SCATTER) sizes = {root ? all : 0, length};
    if (collective == WEFT_ALLGATHER) sizes = {length, all};
    if (collective == WEFT_ALLTOALL) sizes = {all, all};
    if (collective == WEFT_REDUCE_SCATTER_BLOCK) sizes = {all, length};
    return plan_for({{collective, flags, rank, size, 0, 0, sizes.first, sizes.second, 8}}, usual, blocks());
  }

  Bytes levels() const { return std::bit_width(static_cast<unsigned>(size)); }
  std::string name() const {
    return testing::PrintToString(std::array<Bytes, 5>{collective, size, static_cast<int>(layout), length, flags});
  }
};

// The worst of a few ranks' plans.
struct Cost {
  explicit Cost(const Job& job) {
    for (const int rank : {0, 7, job.size / 2 + 1, job.size - 1}) {
      const Ref<const Plan> plan = job.plan(rank % job.size);
      Bytes sent = 0;
      for (const weft_step& step : plan->steps()) sent += step.action == WEFT_SEND ? step.length : 0;
      steps = std::max(steps, std::ssize(plan->steps()));
      bytes_sent = std::max(bytes_sent, sent);
      scratch = std::max(scratch, plan->scratch_bytes());
    }
  }

  Bytes steps = 0;
  Bytes bytes_sent = 0;
  Bytes scratch = 0;
};

// Runs all ranks' plans against a clock. A rank's sends leave one after another and take `per_byte` for each byte, and
// a message arrives one round after it has left.
class Timing {
 public:
  Timing(const Job& job, double per_byte) : per_byte_(per_byte), blocks_(job.blocks()), ranks_(job.size) {
    for (int rank = 0; rank < job.size; ++rank) {
      ranks_[rank].plan = job.plan(rank);
      ranks_[rank].ends.resize(ranks_[rank].plan->steps().size(), unknown);
      ready_.push_back(rank);
    }
    for (; !ready_.empty(); ready_.pop_front()) advance(ready_.front());
    for (const State& state : ranks_) {
      EXPECT_EQ(state.next, state.ends.size()) << "the ranks wait for each other";
      rounds = std::max(rounds, state.now);
    }
  }

  double rounds = 0;
  Bytes messages_between_nodes = 0;
  Bytes bytes_between_nodes = 0;

 private:
  static constexpr double unknown = -1;

  struct State {
    Ref<const Plan> plan;
    std::vector<double> ends;  // of each transfer
    std::size_t next = 0;
    double now = 0;
    double port_free = 0;
  };
  // The arrivals, or else the steps that wait for them, from one rank to another.
  struct Pair {
    std::vector<double> arrivals;
    std::vector<std::size_t> receives;
  };

  void advance(int rank) {
    State& state = ranks_[rank];
    for (; state.next < state.ends.size(); ++state.next) {
      const weft_step& step = state.plan->steps()[state.next];
      if (step.action == WEFT_WAIT) {
        if (state.ends[step.peer] == unknown) return;
        state.now = std::max(state.now, state.ends[step.peer]);
      } else if (step.action == WEFT_SEND) {
        state.port_free = std::max(state.port_free, state.now) + static_cast<double>(step.length) * per_byte_;
        state.ends[state.next] = state.port_free;
        count(rank, step);
        pairs_[key(rank, step.peer)].arrivals.push_back(state.port_free + 1);
        match(rank, step.peer);
      } else if (step.action == WEFT_RECEIVE) {
        pairs_[key(step.peer, rank)].receives.push_back(state.next);
        match(step.peer, rank);
      }
    }
  }

  void match(int from, int to) {
    Pair& pair = pairs_[key(from, to)];
    if (pair.arrivals.empty() || pair.receives.empty()) return;
    ranks_[to].ends[pair.receives.front()] = pair.arrivals.front();
    pair.arrivals.erase(pair.arrivals.begin());
    pair.receives.erase(pair.receives.begin());
    if (pair.arrivals.empty() && pair.receives.empty()) pairs_.erase(key(from, to));
    ready_.push_back(to);
  }

  void count(int rank, const weft_step& send) {
    if (blocks_.empty() || Distribution(blocks_).node_of(rank) == Distribution(blocks_).node_of(send.peer)) return;
    ++messages_between_nodes;
    bytes_between_nodes += send.length;
  }

  std::size_t key(int from, int to) const { return from * ranks_.size() + to; }

  double per_byte_;
  NodeBlocks blocks_;
  std::vector<State> ranks_;
  std::deque<int> ready_;
  std::unordered_map<std::size_t, Pair> pairs_;
};

constexpr std::array vector_collectives{WEFT_BROADCAST, WEFT_REDUCE, WEFT_ALLREDUCE, WEFT_SCAN, WEFT_EXSCAN};
constexpr std::array block_collectives{WEFT_GATHER, WEFT_SCATTER, WEFT_ALLGATHER, WEFT_REDUCE_SCATTER_BLOCK};

// Planning for every rank of the largest job takes minutes, so it is done only on request.
int largest_timed_job() { return std::getenv("WEFT_TEST_LARGE") != nullptr ? 100'000 : 1'500; }

TEST(ClassicCost, ShortDataTakesRoundsThatGrowWithTheLogarithmOfTheRanks) {
  for (const Layout layout : layouts) {
    const auto expect_few_rounds = [&](weft_collective collective, int size) {
      const Job job{collective, size, layout, 8};
      EXPECT_LE(Timing(job, 0).rounds, 2 * job.levels() + 2) << job.name();
    };
    for (const int size : {100, largest_timed_job()}) {
      expect_few_rounds(WEFT_BARRIER, size);
      for (const auto collective : vector_collectives) expect_few_rounds(collective, size);
    }
    for (const auto collective : block_collectives) expect_few_rounds(collective, 200);
    expect_few_rounds(WEFT_ALLTOALL, 100);
  }
}

// The unit is the time that one rank takes to send the whole of the data once.
TEST(ClassicCost, LongDataTakesATimeThatDoesNotGrowWithTheRanks) {
  constexpr Bytes total = 48 * mebi;
  constexpr double per_byte = 1;
  for (const Layout layout : layouts) {
    for (const int size : {3, 24, 64}) {
      const auto expect_within = [&](double most, weft_collective collective, Bytes length) {
        for (const std::uint32_t flags : {+WEFT_COMMUTATIVE, WEFT_COMMUTATIVE | WEFT_EXACT}) {
          const Job job{collective, size, size == 3 ? std::min(layout, Layout::rank_a_node) : layout, length, flags};
          EXPECT_LE(Timing(job, per_byte).rounds / total, most) << job.name();
        }
      };
      expect_within(4.5, WEFT_BROADCAST, total);
      expect_within(5, WEFT_REDUCE, total);
      expect_within(7, WEFT_ALLREDUCE, total);
      expect_within(7, WEFT_SCAN, total);
      expect_within(1.5, WEFT_ALLGATHER, total / size);
      expect_within(1.1, WEFT_ALLTOALL, total / size);
      expect_within(5, WEFT_REDUCE_SCATTER_BLOCK, total / size);
    }
  }
}

TEST(ClassicCost, WhatCrossesTheNetworkFollowsTheNodesAndNotTheRanks) {
  constexpr Bytes nodes = 8;
  constexpr int size = nodes * ranks_per_node;
  for (const Layout layout : {Layout::by_node, Layout::round_robin}) {
    const auto timing = [&](weft_collective collective, Bytes length) {
      return Timing({collective, size, layout, length}, 0);
    };
    for (const auto collective : {WEFT_BROADCAST, WEFT_GATHER, WEFT_SCATTER, WEFT_REDUCE}) {
      EXPECT_EQ(timing(collective, 8).messages_between_nodes, nodes - 1) << collective;
    }
    for (const auto collective :
         {WEFT_BARRIER, WEFT_ALLGATHER, WEFT_ALLTOALL, WEFT_ALLREDUCE, WEFT_REDUCE_SCATTER_BLOCK}) {
      EXPECT_LE(timing(collective, 8).messages_between_nodes, nodes * (nodes - 1)) << collective;
    }
    EXPECT_EQ(timing(WEFT_BROADCAST, 4 * mebi).bytes_between_nodes, (nodes - 1) * 4 * mebi);
    EXPECT_EQ(timing(WEFT_ALLGATHER, mebi).bytes_between_nodes, (nodes - 1) * size * mebi);
    EXPECT_EQ(timing(WEFT_ALLREDUCE, 4 * mebi).bytes_between_nodes, 2 * (nodes - 1) * 4 * mebi);
  }
}

TEST(ClassicCost, PlansForShortDataGrowWithTheLogarithmOfTheRanks) {
  for (const Layout layout : layouts) {
    for (const int size : {256, 100'000}) {
      const auto expect_small = [&](weft_collective collective) {
        const Job job{collective, size, layout, 8};
        EXPECT_LE(Cost(job).steps, 10 * job.levels()) << job.name();
      };
      expect_small(WEFT_BARRIER);
      for (const auto collective : vector_collectives) expect_small(collective);
      // Blocks that are dealt round the nodes have to be sorted, one by one.
      if (layout == Layout::round_robin) continue;
      for (const auto collective : block_collectives) expect_small(collective);
    }
  }
}

TEST(ClassicCost, AnAllToAllPlanGrowsOnlyWithTheRanks) {
  for (const Layout layout : layouts) {
    for (const Bytes block : {8, 4096}) EXPECT_LE(Cost({WEFT_ALLTOALL, 2048, layout, block}).steps, 5 * 2048);
  }
}

TEST(ClassicCost, ALongVectorIsSentAFewTimesAtMostAndNeedsLittleScratch) {
  constexpr Bytes length = 256 * mebi;
  for (const Layout layout : layouts) {
    for (const int size : {32, 100'000}) {
      for (const auto collective : {WEFT_BROADCAST, WEFT_REDUCE, WEFT_ALLREDUCE}) {
        const Job job{collective, size, layout, length};
        const Cost cost(job);
        EXPECT_LE(cost.bytes_sent, 4 * length) << job.name();
        EXPECT_LE(cost.scratch, 32 * mebi) << job.name();
      }
    }
    EXPECT_LE(Cost({WEFT_REDUCE_SCATTER_BLOCK, 32, layout, length / 32}).scratch, 32 * mebi);
  }
}

TEST(ClassicCost, AVectorOfMoreElementsThanAnIntHoldsHasASmallPlan) {
  constexpr Bytes length = (Bytes{8} << 32) + 8;
  const Cost cost({WEFT_ALLREDUCE, 2, Layout::one_node, length});
  EXPECT_EQ(cost.bytes_sent, length);
  EXPECT_LE(cost.steps, 4096);
}

}  // namespace
}  // namespace weft::simulator
