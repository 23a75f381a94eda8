// Runs the classic planner's plans in the simulator, against what the standard and the planner contract say.
#include <gtest/gtest.h>

#include <bit>
#include <numeric>
#include <random>
#include <span>

#include "plugins/collective/classic/planner.hpp"
#include "tests/unit/plan_simulator.hpp"

namespace weft::simulator {
namespace {

// Between them, these reach every algorithm with vectors of a few bytes.
constexpr classic::Tuning always_short{2, 3, 1 << 20, 1 << 20, 1 << 20};
constexpr classic::Tuning always_direct{100, 100, 0, 0, 4};
constexpr classic::Tuning short_and_direct{100, 100, 1 << 20, 1 << 20, 1 << 20};
constexpr classic::Tuning always_long{2, 4, 0, 0, 2};
constexpr classic::Tuning long_and_whole{2, 4, 0, 0, 1 << 20};
constexpr std::array tunings{always_short, always_direct, short_and_direct, always_long, long_and_whole};
constexpr Bytes element = 2;

Ref<const Plan> plan_for(const Question& question, const classic::Tuning& tuning, const std::int32_t* nodes = nullptr) {
  weft_question_lists lists = question.lists();
  lists.nodes = nodes;
  classic::Planner planner(question.fixed, lists, tuning);
  const classic::Draft& draft = planner.plan();
  auto plan = Plan::make(question, draft.steps(), draft.scratch_bytes());
  EXPECT_TRUE(plan) << last_failure();
  return plan.take();
}

Symbol tree_of(std::uint32_t flags, Symbols operands) {
  const std::size_t width = std::bit_floor(operands.size());
  for (std::size_t pair = 0; operands.size() > width; ++pair) {
    operands[pair] = combine(flags, operands[pair], operands[pair + 1]);
    operands.erase(operands.begin() + pair + 1);
  }
  for (std::size_t step = 1; step < width; step *= 2) {
    for (std::size_t at = 0; at < width; at += 2 * step)
      operands[at] = combine(flags, operands[at], operands[at + step]);
  }
  return operands[0];
}

Symbol scan_of(std::uint32_t flags, std::span<const Symbol> operands) {
  if (operands.size() == 1) return operands[0];
  const std::size_t last = std::bit_floor(operands.size() - 1);
  return combine(flags, scan_of(flags, operands.first(operands.size() - last)), scan_of(flags, operands.last(last)));
}

// One collective over one group or two, with everything that is not given drawn from the seed.
class Trial {
 public:
  Trial(weft_collective collective, int size, int remote_size, const classic::Tuning& tuning, unsigned seed)
      : collective_(collective), random_(seed), processes_(size + remote_size), expected_(size + remote_size) {
    flags_ = random_() & (WEFT_COMMUTATIVE | WEFT_EXACT | WEFT_CROWDED);
    in_place_ = remote_size == 0 && draw(2) == 0;
    root_ = draw(size);
    each_ = element * (draw(8) == 0 ? 0 : 1 + draw(3));
    length_ = each_ * (draw(2) == 0 ? 1 : size / 2 + 1);
    salt_ = random_();
    groups_ = {make_group(0, size), make_group(size, remote_size)};
    for (int index = 0; index < size + remote_size; ++index) {
      if (describe(index)) {
        const auto& nodes = group_of(index).nodes;
        processes_[index].plan = plan_for(processes_[index].question, tuning, nodes.empty() ? nullptr : nodes.data());
      }
    }
  }

  void check() {
    if (collective_ == WEFT_BARRIER) {
      int finished = -1;
      run(processes_, draw(static_cast<int>(processes_.size())), &finished);
      if (!inter()) {
        EXPECT_EQ(finished, 0) << "a rank left the barrier before another came";
      }
    }
    ASSERT_EQ(run(processes_), "");
    for (std::size_t index = 0; index < processes_.size(); ++index) {
      processes_[index].output.resize(expected_[index].size());
      ASSERT_EQ(processes_[index].output, expected_[index]) << "process " << index;
    }
  }

 private:
  struct Members {
    int start;
    int size;
    std::vector<std::int32_t> nodes;
    Symbols sums;  // of the members' vectors, as far as they have been needed
  };

  int draw(int bound) { return static_cast<int>(random_() % bound); }
  bool inter() const { return groups_[1].size > 0; }
  Members& group_of(int index) { return groups_[index < groups_[0].size ? 0 : 1]; }
  Members& peers_of(int index) { return groups_[inter() && index < groups_[0].size ? 1 : 0]; }

  // One node, consecutive ranks on each node, or ranks strewn over them.
  Members make_group(int start, int size) {
    Members members{start, size};
    const int layout = draw(4);
    for (int rank = 0, count = 0; layout >= 2 && rank < size; ++rank) {
      const bool opens = rank == 0 || draw(4) == 0;
      members.nodes.push_back(opens ? count++ : layout == 2 ? count - 1 : draw(count));
    }
    return members;
  }

  // Odd, so that products never vanish.
  Symbol symbol(int from, int to, Bytes at) const { return combine(0, combine(0, salt_ + from, to + 2), at); }
  Symbols message(int from, int to, Bytes length) const {
    Symbols symbols(length);
    for (Bytes at = 0; at < length; ++at) symbols[at] = symbol(from, to, at);
    return symbols;
  }
  // The same in both directions, as an exchange in place needs.
  Bytes block_size(int one, int other, bool listed) const {
    return listed ? element * static_cast<Bytes>(symbol(one + other, one * other, 0) / 2 % 4) : each_;
  }

  Symbols operands(const Members& members, int count, Bytes at) const {
    Symbols symbols;
    for (int rank = 0; rank < count; ++rank) symbols.push_back(symbol(members.start + rank, -1, at));
    return symbols;
  }

  Symbols reduced(Members& members, Bytes offset, Bytes length) const {
    const bool tiered =
        !members.nodes.empty() && ((flags_ & WEFT_COMMUTATIVE) != 0 || std::ranges::is_sorted(members.nodes));
    while (std::ssize(members.sums) < offset + length) {
      const Symbols all = operands(members, members.size, std::ssize(members.sums));
      std::vector<Symbols> by_node(tiered ? std::ranges::max(members.nodes) + 1 : 1);
      for (int rank = 0; rank < members.size; ++rank) by_node[tiered ? members.nodes[rank] : 0].push_back(all[rank]);
      Symbols nodes;
      for (const Symbols& node : by_node) nodes.push_back(tree_of(flags_, node));
      members.sums.push_back(tree_of(flags_, nodes));
    }
    return {members.sums.begin() + offset, members.sums.begin() + offset + length};
  }

  // Fills in a process's question, its input and what it should get. Tells whether it takes part.
  bool describe(int me) {
    Process& process = processes_[me];
    const Members& group = group_of(me);
    const Members& peers = peers_of(me);
    weft_question& fixed = process.question.fixed;
    process.group_start = group.start;
    process.remote_start = peers.start;
    fixed = {collective_, flags_, me - group.start, group.size, inter() ? peers.size : 0, WEFT_NOBODY};
    if ((collective_ >= WEFT_BROADCAST && collective_ <= WEFT_SCATTERV) || collective_ == WEFT_REDUCE) {
      if (inter() && group.start == 0 && me != root_) return false;
      fixed.root = group.start == 0 ? root_ : group.size + root_;
    }
    if (collective_ >= WEFT_REDUCE) {
      describe_reduction(me);
    } else if (collective_ == WEFT_BROADCAST) {
      (me == root_ ? process.input : expected_[me]) = message(root_, -1, length_);
    } else if (collective_ != WEFT_BARRIER) {
      describe_blocks(me);
    }
    if (process.output.empty()) process.output.resize(expected_[me].size());
    fixed.input_bytes = std::ssize(process.input);
    fixed.output_bytes = std::ssize(process.output);
    fixed.input_blocks = static_cast<int>(process.question.listed.input_sizes.size());
    fixed.output_blocks = static_cast<int>(process.question.listed.output_sizes.size());
    return true;
  }

  void describe_blocks(int me) {
    Process& process = processes_[me];
    const bool listed = (collective_ - WEFT_GATHER) % 2 == 1;
    const int kind = collective_ - (listed ? 1 : 0);
    const bool root = me == root_;
    const bool in_place = in_place_ && (root || kind >= WEFT_ALLGATHER);
    const auto sent = [&](int from, int to) {
      if (kind == WEFT_ALLGATHER) to = -1;
      return message(from, to, block_size(from, to, listed));
    };
    const auto add = [&](Symbols& symbols, auto& sizes, const Symbols& block) {
      symbols.insert(symbols.end(), block.begin(), block.end());
      if (listed) sizes.push_back(std::ssize(block));
    };

    if (in_place) process.question.fixed.flags |= WEFT_IN_PLACE;
    const bool in_blocks = kind == WEFT_SCATTER ? root : kind == WEFT_ALLTOALL && !in_place;
    const bool out_blocks = kind == WEFT_GATHER ? root : kind != WEFT_SCATTER;
    for (int peer = peers_of(me).start; peer < peers_of(me).start + peers_of(me).size; ++peer) {
      if (in_blocks) add(process.input, process.question.listed.input_sizes, sent(me, peer));
      if (!out_blocks) continue;
      add(expected_[me], process.question.listed.output_sizes, sent(peer, me));
      const bool given = in_place && (peer == me || kind == WEFT_ALLTOALL);
      const Symbols before = given ? sent(me, peer) : Symbols(sent(peer, me).size());
      process.output.insert(process.output.end(), before.begin(), before.end());
    }
    if (in_place || kind == WEFT_ALLTOALL || (inter() && root && kind != WEFT_ALLGATHER)) return;
    if (kind == WEFT_SCATTER) {
      expected_[me] = sent(root_, me);
    } else {
      process.input = sent(me, root_);
    }
  }

  void describe_reduction(int me) {
    Process& process = processes_[me];
    const Members& group = group_of(me);
    const int rank = me - group.start;
    Bytes length = length_;
    process.question.fixed.element_bytes = element;
    if (collective_ == WEFT_REDUCE_SCATTER_BLOCK || collective_ == WEFT_REDUCE_SCATTER) {
      // Both groups must have vectors of one length.
      std::vector<Bytes> shares(group.size, inter() ? element * peers_of(me).size : each_);
      for (int pair = 0; collective_ == WEFT_REDUCE_SCATTER && pair + 1 < group.size; ++pair) {
        const Bytes moved = std::min(shares[pair], block_size(pair, 0, true));
        shares[pair] -= moved;
        shares[pair + 1] += moved;
      }
      if (collective_ == WEFT_REDUCE_SCATTER) process.question.listed.numbers.assign(shares.begin(), shares.end());
      length = std::reduce(shares.begin(), shares.end());
      expected_[me] = reduced(peers_of(me), std::reduce(shares.begin(), shares.begin() + rank), shares[rank]);
    } else if (collective_ >= WEFT_SCAN) {
      const int count = collective_ == WEFT_SCAN ? rank + 1 : rank;
      for (Bytes at = 0; count > 0 && at < length; ++at)
        expected_[me].push_back(scan_of(flags_, operands(group, count, at)));
    } else if (collective_ == WEFT_ALLREDUCE || me == root_) {
      expected_[me] = reduced(peers_of(me), 0, length);
    }
    const bool in_place = in_place_ && (collective_ != WEFT_REDUCE || me == root_);
    if (in_place) process.question.fixed.flags |= WEFT_IN_PLACE;
    if (inter() && collective_ == WEFT_REDUCE && me == root_) return;
    (in_place ? process.output : process.input) = message(me, -1, length);
  }

  weft_collective collective_;
  std::mt19937_64 random_;
  std::vector<Process> processes_;
  std::vector<Symbols> expected_;
  std::array<Members, 2> groups_;
  std::uint32_t flags_;
  bool in_place_;
  int root_;
  Bytes each_;
  Bytes length_;
  Symbol salt_;
};

void try_all(int last_collective, int size, int remote_size, int repeats) {
  for (int collective = WEFT_BARRIER; collective <= last_collective; ++collective) {
    for (unsigned turn = 0; turn < repeats * tunings.size(); ++turn) {
      SCOPED_TRACE(testing::Message() << "collective " << collective << " on " << size << "+" << remote_size
                                      << " ranks, turn " << turn);
      const unsigned seed = ((size * 100 + remote_size) * 100 + collective) * 1000 + turn;
      Trial(static_cast<weft_collective>(collective), size, remote_size, tunings[turn % tunings.size()], seed).check();
      if (testing::Test::HasFailure()) return;
    }
  }
}

TEST(ClassicPlanner, EveryCollectiveIsRightOnOneToSeventyRanks) {
  for (int size = 1; size <= 70 && !HasFailure(); ++size) try_all(WEFT_EXSCAN, size, 0, size <= 12 ? 16 : 1);
}

TEST(ClassicPlanner, EveryCollectiveIsRightBetweenTwoGroups) {
  for (const int size : {1, 2, 3, 7}) {
    for (const int remote_size : {1, 2, 5}) try_all(WEFT_REDUCE_SCATTER, size, remote_size, 4);
  }
  try_all(WEFT_REDUCE_SCATTER, 70, 3, 1);
  try_all(WEFT_REDUCE_SCATTER, 2, 70, 1);
}

constexpr classic::Tuning usual{8, 16, 512, 16 << 10, 256 << 10};

struct Cost {
  Bytes steps = 0;
  Bytes bytes_sent = 0;
  Bytes scratch = 0;
};

// The worst among ranks at both ends and in the middle.
Cost cost_of(weft_collective collective, int size, Bytes input_bytes, Bytes output_bytes) {
  Cost worst;
  for (const int rank : {0, 1, size / 2, size - 1}) {
    const Question question{{collective, WEFT_COMMUTATIVE, rank, size, 0, 0, input_bytes, output_bytes, 8}};
    const Ref<const Plan> plan = plan_for(question, usual);
    Bytes sent = 0;
    for (const weft_step& step : plan->steps()) sent += step.action == WEFT_SEND ? step.length : 0;
    worst = {std::max(worst.steps, std::ssize(plan->steps())), std::max(worst.bytes_sent, sent),
             std::max(worst.scratch, plan->scratch_bytes())};
  }
  return worst;
}

TEST(ClassicPlanner, PlansForShortDataGrowWithTheLogarithmOfTheRanks) {
  for (const int size : {256, 100'000}) {
    const Bytes most = 8 * std::bit_width(static_cast<unsigned>(size));
    for (const auto collective : {WEFT_BARRIER, WEFT_BROADCAST, WEFT_REDUCE, WEFT_ALLREDUCE, WEFT_SCAN, WEFT_EXSCAN}) {
      EXPECT_LE(cost_of(collective, size, 8, 8).steps, most) << collective;
    }
    EXPECT_LE(cost_of(WEFT_GATHER, size, 8, 8 * size).steps, most);
    EXPECT_LE(cost_of(WEFT_SCATTER, size, 8 * size, 8).steps, most);
    EXPECT_LE(cost_of(WEFT_ALLGATHER, size, 8, 8 * size).steps, most);
    EXPECT_LE(cost_of(WEFT_REDUCE_SCATTER_BLOCK, size, 80 * size, 80).steps, most);
  }
}

TEST(ClassicPlanner, AnAllToAllPlanGrowsOnlyWithTheRanks) {
  for (const Bytes block : {8, 4096})
    EXPECT_LE(cost_of(WEFT_ALLTOALL, 4096, block * 4096, block * 4096).steps, 5 * 4096);
}

TEST(ClassicPlanner, ALongAllreduceSendsItsVectorAtMostThreeTimesAndNeedsLittleScratch) {
  constexpr Bytes length = 256 << 20;
  for (const int size : {2, 7, 256, 100'000}) {
    const Cost cost = cost_of(WEFT_ALLREDUCE, size, length, length);
    EXPECT_LE(cost.bytes_sent, 3 * length);
    EXPECT_LE(cost.scratch, 4 << 20);
  }
}

TEST(ClassicPlanner, AVectorOfMoreElementsThanAnIntHoldsHasASmallPlan) {
  constexpr Bytes length = (Bytes{8} << 32) + 8;
  const Cost cost = cost_of(WEFT_ALLREDUCE, 2, length, length);
  EXPECT_EQ(cost.bytes_sent, length);
  EXPECT_LE(cost.steps, 4096);
}

}  // namespace
}  // namespace weft::simulator
