// Runs the classic planner's plans in the simulator, against what the standard and the planner contract say.
#include <gtest/gtest.h>

#include <bit>
#include <numeric>
#include <random>
#include <span>

#include "tests/unit/classic_plans.hpp"
#include "tests/unit/plan_simulator.hpp"

namespace weft::simulator {
namespace {

constexpr classic::Tuning everywhere(classic::Limits limits, int crowded_direct_ranks) {
  return {limits, limits, crowded_direct_ranks};
}

// Between them, these reach every algorithm with vectors of a few bytes.
constexpr Bytes huge = 1 << 20;
constexpr std::array tunings{
    everywhere({2, 2, huge, huge, huge, huge}, 3),                // always short
    everywhere({100, 4, 0, 0, 0, 4}, 100),                        // always direct
    everywhere({100, 3, huge, huge, 0, huge}, 100),               // short and direct
    everywhere({2, 4, 0, 0, 0, 2}, 4),                            // always long
    everywhere({2, 4, 0, 0, 0, huge}, 4),                         // long and whole
    classic::Tuning{{3, 5, 2, 4, 8, 6}, {2, 3, 4, 2, 16, 4}, 2},  // a mixture, and another between nodes
};
constexpr Bytes element = 2;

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
  if (operands.size() <= 8) return combine(flags, scan_of(flags, operands.first(operands.size() - 1)), operands.back());
  Symbols totals;
  for (; operands.size() >= 8; operands = operands.subspan(8)) totals.push_back(scan_of(flags, operands.first(8)));
  return operands.empty() ? scan_of(flags, totals) : combine(flags, scan_of(flags, totals), scan_of(flags, operands));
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
      if (describe(index))
        processes_[index].plan = plan_for(processes_[index].question, tuning, group_of(index).blocks);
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
    NodeBlocks blocks;
    Symbols sums;  // of the members' vectors, as far as they have been needed
  };

  int draw(int bound) { return static_cast<int>(random_() % bound); }
  bool inter() const { return groups_[1].size > 0; }
  Members& group_of(int index) { return groups_[index < groups_[0].size ? 0 : 1]; }
  Members& peers_of(int index) { return groups_[inter() && index < groups_[0].size ? 1 : 0]; }

  // One node; consecutive ranks, evenly or not; ranks dealt round the nodes; or ranks strewn over them.
  Members make_group(int start, int size) {
    Members members{start, size};
    const int layout = draw(6);
    const int width = 1 + draw(std::min(size, 12) + 1);
    DistributionBuilder builder;
    for (int rank = 0, count = 0; layout >= 2 && rank < size; ++rank) {
      const bool opens = rank == 0 || draw(4) == 0;
      const int uneven = opens ? count++ : layout == 2 ? count - 1 : draw(count);
      members.nodes.push_back(layout == 4 ? rank / width : layout == 5 ? rank % width : uneven);
      builder.add(members.nodes.back());
    }
    if (!members.nodes.empty() && std::ranges::max(members.nodes) > 0) members.blocks = builder.finish();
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
  for (int size = 1; size <= 70 && !HasFailure(); ++size) try_all(WEFT_EXSCAN, size, 0, size <= 12 ? 8 : 1);
}

TEST(ClassicPlanner, EveryCollectiveIsRightBetweenTwoGroups) {
  for (const int size : {1, 2, 3, 7}) {
    for (const int remote_size : {1, 2, 5}) try_all(WEFT_REDUCE_SCATTER, size, remote_size, 4);
  }
  try_all(WEFT_REDUCE_SCATTER, 70, 3, 1);
  try_all(WEFT_REDUCE_SCATTER, 2, 70, 1);
}

}  // namespace
}  // namespace weft::simulator
