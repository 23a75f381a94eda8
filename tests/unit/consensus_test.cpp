// Runs agreements among simulated ranks, which die at random moments and hear of each other's deaths late.
#include "kernel/recovery/consensus.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <random>

#include "ipc/inbox.hpp"

namespace weft {
namespace {

class Assembly {
 public:
  Assembly(int size, unsigned seed) : random_(seed), size_(size), dead_(size) {
    for (int rank = 0; rank < size; ++rank) {
      Ballot own;
      own.flags[0] = ~(1 << rank % 30);
      const auto tell = [this, rank](int to, Consensus::Word word, const Ballot& ballot) {
        // Of a rank that is about to die, any letter may be lost.
        if (rank == dying_ && draw(2) == 0) return;
        events_.push_back({to, rank, word, ballot.encode()});
      };
      const auto sign = [rank](Ballot& decision) { decision.flags[1] = rank; };
      ranks_.push_back(std::make_unique<Consensus>(rank, size, own, Consensus::Means{tell, sign}));
      events_.push_back({rank, rank, std::nullopt});
    }
  }

  void run(int deaths) {
    while (!events_.empty()) {
      std::swap(events_[draw(events_.size())], events_.back());
      const Event event = std::move(events_.back());
      events_.pop_back();
      if (dead_[event.to]) continue;
      Consensus& rank = *ranks_[event.to];
      if (event.word) rank.hear(event.from, *event.word, Ballot::decode(event.ballot).value_or(Ballot()));
      if (!event.word && event.from != event.to) rank.note_failure(event.from);
      // Those that lead, or have just decided, are the ones whose deaths matter most.
      const bool matters = event.to < 3 || rank.decision();
      dying_ = deaths > 0 && draw(matters ? 4 : size_) == 0 ? event.to : -1;
      rank.advance();
      if (dying_ < 0) continue;
      --deaths;
      dead_[dying_] = true;
      for (int other = 0; other < size_; ++other) events_.push_back({other, dying_, std::nullopt});
    }
  }

  void check() const {
    std::string agreed;
    for (int rank = 0; rank < size_; ++rank) {
      if (dead_[rank]) continue;
      const Ballot decision = ranks_[rank]->decision().value_or(Ballot());
      ASSERT_TRUE(ranks_[rank]->decision()) << "rank " << rank << " hangs";
      if (agreed.empty()) agreed = decision.encode();
      ASSERT_EQ(decision.encode(), agreed);
      for (int voter = 0; voter < size_; ++voter) {
        if (decision.failed.contains(voter)) {
          ASSERT_TRUE(dead_[voter]);
        } else {
          ASSERT_EQ(decision.flags[0] & 1 << voter % 30, 0) << "the vote of rank " << voter << " is missing";
        }
      }
    }
  }

 private:
  // A letter, or else the news that `from` has died, or the start.
  struct Event {
    int to;
    int from;
    std::optional<Consensus::Word> word;
    std::string ballot;
  };

  std::size_t draw(std::size_t count) { return random_() % count; }

  std::mt19937 random_;
  int size_;
  std::vector<bool> dead_;
  int dying_ = -1;
  std::vector<std::unique_ptr<Consensus>> ranks_;
  std::vector<Event> events_;
};

TEST(Consensus, AllSurvivorsDecideAlikeWhoeverDies) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    // Up to four levels.
    const int size = seed % 25 == 0 ? 90 : 1 + static_cast<int>(seed % 23);
    Assembly assembly(size, seed);
    assembly.run(std::min(size - 1, static_cast<int>(seed % 7)));
    ASSERT_NO_FATAL_FAILURE(assembly.check());
  }
}

TEST(Ballot, AFailureCountsAsAcknowledgedOnlyIfAllVotersHad) {
  Ballot ballot{.failed = {{1, true}, {2, true}, {3, false}, {4, true}}};
  ballot.merge(
      Ballot::decode(Ballot{.failed = {{0, true}, {1, true}, {2, false}, {3, true}}}.encode()).value_or(Ballot()));
  EXPECT_EQ(ballot.failed, (std::map<std::int32_t, bool>{{0, false}, {1, true}, {2, false}, {3, false}, {4, false}}));
}

TEST(Inbox, ADeadWritersSlotsHoldUpNobody) {
  const auto inbox = std::make_unique<ipc::Inbox>();
  for (int lap = 0; lap < 50; ++lap) {
    ASSERT_TRUE(inbox->claim(100, 7));
    inbox->claim(0, 8).publish(1);
    inbox->claim(0, 7).publish(2);
    ASSERT_FALSE(inbox->peek());
    inbox->disown(7, 99);
    for (const int label : {99, 1, 99}) {
      ASSERT_EQ(inbox->peek().heading.label(), label);
      inbox->consume();
    }
    ASSERT_FALSE(inbox->peek());
  }
}

}  // namespace
}  // namespace weft
