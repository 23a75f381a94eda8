// Runs the crews of all ranks in one process, in a random order of steps, against a plain model of each collective.
// A rank that may sleep takes no step until it is woken, so a lost wake-up shows as a standstill.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>

#include "plugins/collective/node/crew.hpp"

namespace weft::node {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;
constexpr Bytes word_size = sizeof(Word);

// Neither associative nor commutative, so only the right tree gives the right bits.
Word mix(Word left, Word right) { return (left * 0x9e3779b1U + std::rotl(right, 7)) ^ (left >> 11); }

void mix_bytes(void* out, const void* left, const void* right, Bytes length) {
  for (Bytes at = 0; at < length / word_size; ++at) {
    static_cast<Word*>(out)[at] = mix(static_cast<const Word*>(left)[at], static_cast<const Word*>(right)[at]);
  }
}

Word reduced(Words values) {
  for (std::size_t pairs = values.size() - std::bit_floor(values.size()); values.size() > 1;
       pairs = values.size() / 2) {
    for (std::size_t pair = 0; pair < pairs; ++pair) values[pair] = mix(values[2 * pair], values[2 * pair + 1]);
    values.erase(values.begin() + std::ptrdiff_t(pairs), values.begin() + std::ptrdiff_t(2 * pairs));
  }
  return values[0];
}

Word scanned(const Words& values) {
  const auto fold = [&](std::ptrdiff_t first, std::ptrdiff_t last) {
    return std::accumulate(values.begin() + first + 1, values.begin() + last, values[first], mix);
  };
  const std::ptrdiff_t whole = std::ssize(values) / 8 * 8;
  if (whole == 0) return fold(0, std::ssize(values));
  Words totals;
  for (std::ptrdiff_t first = 0; first < whole; first += 8) totals.push_back(fold(first, first + 8));
  return whole == std::ssize(values) ? scanned(totals) : mix(scanned(totals), fold(whole, std::ssize(values)));
}

// One rank's part in one collective.
struct Part {
  weft_question question{};
  weft_operation operation{};
  Words input, output, expected;
  std::vector<weft_buffer> input_blocks, output_blocks;
  std::vector<Bytes> shares;
  bool skipped = false;
  int headway = WEFT_STUCK;
};

weft_buffer buffer_of(Word* words, std::size_t count) { return {words, Bytes(count) * word_size}; }

struct Case {
  weft_collective collective;
  int ranks, root, count;
  bool in_place;
  Word seed;

  bool is(auto... kinds) const { return ((collective == kinds) || ...); }
  // Symmetric, as MPI_IN_PLACE needs.
  int count_of(int from, int to) const {
    if (is(WEFT_GATHERV, WEFT_ALLGATHERV)) to = 0;
    if (is(WEFT_SCATTERV, WEFT_REDUCE_SCATTER)) from = 0;
    const bool uneven = is(WEFT_GATHERV, WEFT_ALLGATHERV, WEFT_SCATTERV, WEFT_ALLTOALLV, WEFT_REDUCE_SCATTER);
    return uneven ? count * static_cast<int>((from + to + seed) % 4) / 3 : count;
  }
  Word word(int from, int to, int index) const { return mix(mix(seed + from, to), index); }
  void append(Words& words, int from, int to) const {
    for (int index = 0; index < count_of(from, to); ++index) words.push_back(word(from, to, index));
  }
  void append_combined(Words& words, int operands, int to, auto combine) const {
    for (int index = 0; index < count_of(0, to); ++index) {
      Words values;
      for (int from = 0; from < operands; ++from) values.push_back(word(from, to, index));
      words.push_back(combine(values));
    }
  }

  void describe_data(Part& part, int rank) const {
    const bool scatters =
        is(WEFT_SCATTER, WEFT_SCATTERV, WEFT_ALLTOALL, WEFT_ALLTOALLV, WEFT_REDUCE_SCATTER_BLOCK, WEFT_REDUCE_SCATTER);
    const bool sends = !is(WEFT_BROADCAST, WEFT_SCATTER, WEFT_SCATTERV) || rank == root;
    for (int to = 0; sends && to < (scatters ? ranks : 1); ++to) append(part.input, rank, to);
    if (is(WEFT_GATHER, WEFT_GATHERV, WEFT_REDUCE) && rank != root) return;
    const int to = scatters ? rank : 0;
    if (is(WEFT_BROADCAST, WEFT_SCATTER, WEFT_SCATTERV)) {
      if (rank != root || scatters) append(part.expected, root, to);
    } else if (is(WEFT_SCAN, WEFT_EXSCAN)) {
      const int operands = is(WEFT_SCAN) ? rank + 1 : rank;
      if (operands > 0) append_combined(part.expected, operands, 0, scanned);
    } else if (collective >= WEFT_REDUCE) {
      append_combined(part.expected, ranks, to, reduced);
    } else {
      for (int from = 0; from < ranks; ++from) append(part.expected, from, to);
    }
    part.output.assign(part.expected.size(), 0);
  }

  void put_in_place(Part& part, int rank) const {
    if (is(WEFT_BARRIER, WEFT_BROADCAST) || (root != WEFT_NOBODY && rank != root)) return;
    part.question.flags |= WEFT_IN_PLACE;
    if (is(WEFT_SCATTER, WEFT_SCATTERV)) {
      part.output = part.expected = {};
    } else if (is(WEFT_GATHER, WEFT_GATHERV, WEFT_ALLGATHER, WEFT_ALLGATHERV)) {
      int start = 0;
      for (int from = 0; from < rank; ++from) start += count_of(from, 0);
      std::ranges::copy(std::exchange(part.input, {}), part.output.begin() + start);
    } else {
      part.output = std::exchange(part.input, {});
    }
  }

  void describe(Part& part, int rank) const {
    part.question = {.collective = collective, .rank = rank, .size = ranks, .root = root};
    describe_data(part, rank);
    if (in_place) put_in_place(part, rank);
    part.question.input_bytes = std::ssize(part.input) * word_size;
    part.question.output_bytes = std::ssize(part.output) * word_size;
    part.question.element_bytes = collective >= WEFT_REDUCE ? word_size : 0;
    const auto list = [&](Words& words, std::vector<weft_buffer>& blocks, bool outgoing) {
      for (std::size_t peer = 0, at = 0; peer < std::size_t(ranks); ++peer) {
        const int length = outgoing ? count_of(rank, int(peer)) : count_of(int(peer), rank);
        blocks.push_back(buffer_of(words.data() + std::min(at, words.size()), length));
        at += length;
      }
    };
    list(part.input, part.input_blocks, true);
    list(part.output, part.output_blocks, false);
    for (int to = 0; to < ranks; ++to) part.shares.push_back(count_of(0, to) * word_size);
    part.operation = {.question = &part.question,
                      .input = buffer_of(part.input.data(), part.input.size()),
                      .output = buffer_of(part.output.data(), part.output.size()),
                      .input_blocks = part.input_blocks.data(),
                      .output_blocks = part.output_blocks.data(),
                      .shares = part.shares.data(),
                      .combine = mix_bytes};
  }
};

std::vector<bool> asleep;

// How the ranks reach each other's buffers, which here are all in one process.
struct Access {
  bool mapped = false;
  int reads_allowed = INT_MAX;
  int copies = 0;
} access;

constexpr weft_sharing_services sharing_in_process{.read = [](weft_peer, void* to, std::uint64_t from, Bytes length) {
  const bool allowed = access.reads_allowed-- > 0;
  std::memcpy(to, reinterpret_cast<const void*>(from), allowed ? length : length / 2);
  access.copies += allowed ? 1 : 0;
  return allowed ? 0 : -1;
}};
constexpr weft_heap_services heap_in_process{
    .locate = [](const void* address, Bytes) { return weft_heap_place{{access.mapped ? 1U : 0U}, Bytes(address)}; },
    .reach =
        [](const weft_heap_place* place) {
          ++access.copies;
          return reinterpret_cast<void*>(place->offset);
        }};

class Simulation {
 public:
  Simulation(int ranks, const Tuning& tuning, unsigned seed)
      : random_(seed),
        memory_(static_cast<std::byte*>(std::aligned_alloc(page, Arena(nullptr, ranks, tuning.room).size())),
                std::free),
        parts_(ranks) {
    const Arena arena(memory_.get(), ranks, tuning.room);
    Alarm alarm{[](weft_peer peer, std::uint64_t /*context*/) { asleep[peer.rank] = false; }};
    std::fill_n(memory_.get(), ranks * sizeof(Desk), std::byte{});
    const int cache_size = 1 + below(9);
    for (int rank = 0; rank < ranks; ++rank) {
      alarm.members.push_back({0, rank});
      arena.desk(rank).seat = {rank / cache_size, rank / (3 * cache_size)};
    }
    for (int rank = 0; rank < ranks; ++rank) crews_.emplace_back(arena, rank, tuning, alarm);
  }

  int below(int limit) { return static_cast<int>(random_() % limit); }
  int ranks() const { return static_cast<int>(crews_.size()); }
  Crew* crew(int rank) { return &crews_[rank]; }
  Part& part(int rank, int index) { return parts_[rank][index]; }

  Case any_case(int longest) {
    const auto collective = static_cast<weft_collective>(below(WEFT_NEIGHBOUR_EXCHANGE));
    Case drawn{collective, ranks(), WEFT_NOBODY, below(1 + (longest >> below(12))), below(3) == 0, Word(random_())};
    if (drawn.is(WEFT_BARRIER)) drawn.count = 0;
    if (collective >= WEFT_BROADCAST && (collective <= WEFT_SCATTERV || collective == WEFT_REDUCE)) {
      drawn.root = below(ranks());
    }
    return drawn;
  }

  // `odd` is the version of one rank.
  void add(const Case& agreed, int odd_rank = -1, const Case& odd = {}) {
    number_ += below(8) == 0 ? 1 + below(100) : 1;
    for (int rank = 0; rank < ranks(); ++rank) {
      Part& part = parts_[rank].emplace_back();
      (rank == odd_rank ? odd : agreed).describe(part, rank);
      part.operation.number = number_;
    }
  }

  // Says whether all ranks got to the end.
  bool run() {
    std::vector<std::size_t> next(ranks());
    std::vector<bool> begun(ranks());
    asleep.assign(ranks(), false);
    for (int rank = 0; rank < ranks(); ++rank)
      next[rank] = std::ranges::count(parts_[rank], WEFT_FINISHED, &Part::headway);
    for (std::vector<int> awake;; awake.clear()) {
      for (int rank = 0; rank < ranks(); ++rank) {
        if (!asleep[rank] && next[rank] < parts_[rank].size()) awake.push_back(rank);
      }
      if (awake.empty()) break;
      const int rank = awake[below(static_cast<int>(awake.size()))];
      for (int steps = 1 + (below(4) == 0 ? below(100) : 0); steps > 0 && next[rank] < parts_[rank].size(); --steps) {
        Part& part = parts_[rank][next[rank]];
        step(rank, part, begun[rank]);
        begun[rank] = part.headway == WEFT_STUCK || part.headway == WEFT_MOVED;
        if (!begun[rank]) ++next[rank];
        if (part.headway == WEFT_STUCK) break;
      }
    }
    return std::ranges::count(next, parts_[0].size()) == ranks();
  }

  void expect_right(int index) {
    const bool declined = part(0, index).headway == WEFT_DECLINED;
    for (int rank = 0; rank < ranks(); ++rank) {
      const Part& done = part(rank, index);
      ASSERT_EQ(done.headway, declined ? WEFT_DECLINED : WEFT_FINISHED) << "rank " << rank << " in " << index;
      ASSERT_TRUE(declined || std::equal(done.expected.begin(), done.expected.end(), done.output.begin()))
          << "rank " << rank << " in " << index << ", a collective of kind " << done.question.collective;
    }
  }

 private:
  void step(int rank, Part& part, bool begun) {
    if (part.skipped) {
      Crew::skip(&crews_[rank], part.operation.number);
      part.headway = WEFT_FINISHED;
    } else if (!begun) {
      part.headway = Crew::begin(&crews_[rank], &part.operation, WEFT_IN_PROGRAM);
    } else {
      const bool may_sleep = below(2) == 0;
      part.headway = Crew::advance(&crews_[rank], WEFT_IN_PROGRAM | (may_sleep ? WEFT_MAY_SLEEP : 0));
      asleep[rank] = may_sleep && part.headway == WEFT_STUCK;
    }
  }

  std::mt19937 random_;
  std::unique_ptr<std::byte, void (*)(void*)> memory_;
  std::deque<Crew> crews_;
  std::vector<std::deque<Part>> parts_;
  std::uint64_t number_ = 0;
};

// Little room, so that short data takes many rounds.
Tuning small_tuning(int ranks, bool crowded) {
  return {.room = ranks <= 32 ? 16 << 10 : 64 << 10,
          .flat_ranks = 5,
          .flat_bytes = 256,
          .tree_bytes = 128,
          .uncached_bytes = 8 << 10,
          .crowded = crowded};
}

Tuning lending_tuning(int ranks, Access how) {
  access = how;
  sharing = &sharing_in_process;
  heap = &heap_in_process;
  Tuning tuning = small_tuning(ranks, ranks % 2 == 1);
  (how.mapped ? tuning.mapped_loan_bytes : tuning.private_loan_bytes) = 4 << 10;
  return tuning;
}

TEST(NodeCrew, LentBlocksArriveEvenIfCopiesAreForbiddenMidway) {
  for (const int ranks : {2, 3, 5}) {
    for (const Access how :
         {Access{.mapped = true}, Access{}, Access{.reads_allowed = 1}, Access{.reads_allowed = 9}}) {
      for (int kind = WEFT_BROADCAST; kind < WEFT_REDUCE; ++kind) {
        SCOPED_TRACE(testing::Message() << ranks << " ranks, " << how.reads_allowed << " reads, kind " << kind);
        Simulation simulation(ranks, lending_tuning(ranks, how), kind + ranks);
        constexpr int cases = 8;
        for (int index = 0; index < cases; ++index) {
          simulation.add({weft_collective(kind), ranks, kind <= WEFT_SCATTERV ? index % ranks : WEFT_NOBODY,
                          200 + simulation.below(3000), index % 3 == 2, Word(index)});
        }
        ASSERT_TRUE(simulation.run());
        for (int index = 0; index < cases; ++index) simulation.expect_right(index);
        EXPECT_GT(access.copies, 0);
      }
    }
  }
}

TEST(NodeCrew, ALoanThatWasRecalledIsNeverDelivered) {
  Simulation simulation(2, lending_tuning(2, {}), 0);
  simulation.add({WEFT_BROADCAST, 2, 0, 5000});
  ASSERT_EQ(Crew::begin(simulation.crew(0), &simulation.part(0, 0).operation, 0), WEFT_MOVED);
  Crew::advance(simulation.crew(0), WEFT_GIVING_UP);
  EXPECT_EQ(Crew::begin(simulation.crew(1), &simulation.part(1, 0).operation, 0), WEFT_MOVED);
  EXPECT_EQ(Crew::advance(simulation.crew(1), 0), WEFT_STUCK);
  EXPECT_EQ(access.copies, 0);
}

TEST(NodeCrew, EveryCollectiveMatchesItsModelOnAnyNumberOfRanks) {
  for (int ranks = 2; ranks <= 70; ++ranks) {
    SCOPED_TRACE(ranks);
    Simulation simulation(ranks, small_tuning(ranks, ranks % 3 == 0), ranks);
    const int cases = std::max(6, 3000 / (ranks * ranks));
    for (int index = 0; index < cases; ++index) simulation.add(simulation.any_case(16000 / (ranks * ranks) + 40));
    simulation.add({WEFT_ALLREDUCE, ranks, WEFT_NOBODY, 3});
    simulation.add({WEFT_ALLREDUCE, ranks, WEFT_NOBODY, 300});
    ASSERT_TRUE(simulation.run());
    for (int index = 0; index < cases + 2; ++index) simulation.expect_right(index);
  }
}

TEST(NodeCrew, LongScansGoAlongAChainInTheOrderOfShortOnes) {
  for (int ranks = 4; ranks <= Chaining::most_ranks; ++ranks) {
    SCOPED_TRACE(ranks);
    Simulation simulation(ranks, small_tuning(ranks, ranks % 2 == 0), ranks);
    constexpr int cases = 12;
    for (int index = 0; index < cases; ++index) {
      simulation.add({index % 2 == 0 ? WEFT_SCAN : WEFT_EXSCAN, ranks, WEFT_NOBODY,
                      65 + simulation.below(index < 4 ? 6000 : 300), index % 4 >= 2, Word(index)});
    }
    ASSERT_TRUE(simulation.run());
    for (int index = 0; index < cases; ++index) {
      EXPECT_EQ(simulation.part(0, index).headway, WEFT_FINISHED);
      simulation.expect_right(index);
    }
  }
}

// Two ranks otherwise give each other their buffers, and one of a reduce may take the short way.
TEST(NodeCrew, AFunctionOfTheProgramsGivesTheSameBitsAmongOtherCollectives) {
  for (const auto& [ranks, room] : {std::pair{2, 16 << 10}, {2, 2 << 20}, {3, 2 << 20}}) {
    Tuning tuning = small_tuning(ranks, false);
    tuning.room = room;
    Simulation simulation(ranks, tuning, ranks);
    constexpr int cases = 90;
    for (int index = 0; index < cases; ++index) {
      const int count = 1 + simulation.below(simulation.below(2) == 0 ? 12000 : 90000);
      const Case reduction{index % 4 == 0 ? WEFT_REDUCE : WEFT_ALLREDUCE,
                           ranks,
                           index % 4 == 0 ? 1 : WEFT_NOBODY,
                           count,
                           index % 5 == 0,
                           Word(index)};
      simulation.add(simulation.below(3) == 0 ? simulation.any_case(8000) : reduction);
      for (int rank = 0; rank < ranks; ++rank) {
        weft_operation& operation = simulation.part(rank, index).operation;
        operation.combine = nullptr;
        operation.combine_in_program = [](auto* /*operation*/, void* out, const void* left, const void* right,
                                          Bytes length) { mix_bytes(out, left, right, length); };
      }
    }
    ASSERT_TRUE(simulation.run());
    for (int index = 0; index < cases; ++index) simulation.expect_right(index);
  }
}

TEST(NodeCrew, AWriterThatRunsAheadOverwritesNothing) {
  for (const int ranks : {2, 3, 9}) {
    Simulation simulation(ranks, small_tuning(ranks, false), ranks);
    constexpr int cases = 600;
    for (int index = 0; index < cases; ++index) {
      const auto collective = std::array{WEFT_BROADCAST, WEFT_REDUCE, WEFT_GATHER}[index / 200];
      simulation.add({collective, ranks, 1, 1 + simulation.below(1 << simulation.below(10)), false, Word(index)});
    }
    ASSERT_TRUE(simulation.run());
    for (int index = 0; index < cases; ++index) simulation.expect_right(index);
  }
}

TEST(NodeCrew, AWriterThatIsFarAheadFillsUpBuffersThatAreStillBeingRead) {
  // Beyond a note, and within one until the notes have run out.
  for (const auto& [ranks, ahead, fewest, spread] :
       {std::array{2, fewest_heads, 300, 1200}, {3, fewest_heads, 300, 1200}, {3, most_heads, 15, 100}}) {
    Tuning tuning = small_tuning(ranks, true);
    tuning.room = 2 << 20;
    Simulation simulation(ranks, tuning, ranks);
    const int cases = 3 * ahead;
    for (int index = 0; index < cases; ++index) {
      simulation.add({WEFT_BROADCAST, ranks, 0, fewest + simulation.below(spread), false, Word(index)});
      for (int rank = 0; rank < ranks; ++rank) simulation.part(rank, index).operation.number = index;
    }
    for (int index = 0; index < ahead; ++index) {
      Part& part = simulation.part(0, index);
      ASSERT_EQ(part.headway = Crew::begin(simulation.crew(0), &part.operation, 0), WEFT_FINISHED);
    }
    ASSERT_TRUE(simulation.run());
    for (int index = 0; index < cases; ++index) simulation.expect_right(index);
  }
}

TEST(NodeCrew, ARankThatDisagreesOrStaysOutHangsNobodyAndSpoilsNoLaterCollective) {
  for (const auto& [ranks, lends] :
       {std::pair{2, false}, {2, true}, {3, false}, {3, true}, {5, false}, {8, false}, {20, false}}) {
    SCOPED_TRACE(ranks);
    Simulation simulation(ranks, lends ? lending_tuning(ranks, {}) : small_tuning(ranks, false), ranks);
    const int cases = 1200 / ranks;
    for (int index = 0; index < cases; index += 2) {
      const Case agreed = simulation.any_case(4000 / ranks);
      const int odd_rank = simulation.below(ranks);
      Case odd = agreed;
      odd.count = simulation.below(1 + (4000 / ranks >> simulation.below(10)));
      simulation.add(agreed, odd_rank, agreed.is(WEFT_BARRIER) ? agreed : odd);
      simulation.part(odd_rank, index).skipped = simulation.below(3) == 0;
      simulation.add(simulation.any_case(4000 / ranks));
    }
    ASSERT_TRUE(simulation.run());
    for (int index = 1; index < cases; index += 2) simulation.expect_right(index);
  }
}

TEST(NodeCrew, EveryRankOfAnAllreduceHearsOfALengthThatDiffers) {
  for (const int ranks : {2, 4, 12}) {
    for (const int count : {0, 1, 20, 3000}) {
      Simulation simulation(ranks, small_tuning(ranks, false), count);
      simulation.add({WEFT_ALLREDUCE, ranks, WEFT_NOBODY, 2}, 1, {WEFT_ALLREDUCE, ranks, WEFT_NOBODY, count});
      ASSERT_TRUE(simulation.run());
      for (int rank = 0; rank < ranks; ++rank) {
        EXPECT_EQ(simulation.part(rank, 0).headway, rank == 1 && count == 0 ? WEFT_FINISHED : WEFT_FAULTED);
      }
    }
  }
}

TEST(NodeTree, TheRanksOfOneCacheCombineAmongThemselvesFirst) {
  std::vector<Seat> seats;
  seats.reserve(64);
  for (int rank = 0; rank < 64; ++rank) seats.push_back({rank / 8, rank / 32});
  EXPECT_EQ(find_branch(13, seats, 16).parent, 8);
  EXPECT_EQ(find_branch(40, seats, 16).parent, 32);
  EXPECT_EQ(find_branch(0, seats, 16).children, (std::vector{1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 32}));
}

}  // namespace
}  // namespace weft::node
