// The agent's part in a swap, with the test playing the ranks, so that it can fall silent at any step.
#include "tools/mpiexec/swaps/swapper.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>

#include "tools/mpiexec/members/line.hpp"

namespace weft::launch {
namespace {

using Reply = ipc::Unpacked<Weft__Agent__Reply>;
using testing::IsSubstring;

// Both ends of a connection to the agent.
struct Ends {
  explicit Ends(EventLoop& loop) {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data());
    far.reset(ends[0]);
    line = std::make_shared<Line>(loop, ipc::Connection{ipc::Descriptor(ends[1])}, [this] { line->flush(); });
  }

  Reply next() const { return ipc::unpack(ipc::receive_packet(far.get(), ipc::Wait::no), weft__agent__reply__unpack); }

  ipc::Descriptor far;
  std::shared_ptr<Line> line;
};

class Swap : public testing::Test {
 protected:
  static constexpr auto survey = WEFT__AGENT__ORDER__STEP__SURVEY;
  static constexpr auto prepare = WEFT__AGENT__ORDER__STEP__PREPARE;
  static constexpr auto commit = WEFT__AGENT__ORDER__STEP__COMMIT;
  static constexpr auto abandon = WEFT__AGENT__ORDER__STEP__ABANDON;

  void SetUp() override {
    for (const int rank : {0, 1}) {
      roster.enrol(rank);
      swapper.equip(rank);
    }
    all_obey({survey, prepare, commit});
    ASSERT_EQ(swapper.transport(), "a@1");
  }

  void obey(int rank, Step step) {
    const Reply reply = ranks[rank].next();
    ASSERT_TRUE(reply && reply->kind_case == WEFT__AGENT__REPLY__KIND_ORDER);
    EXPECT_EQ(reply->order->step, step);
    std::vector<char*> choices;
    choices.reserve(offered.size());
    for (const std::string& choice : offered) choices.push_back(ipc::text_field(choice));
    Weft__Agent__Outcome outcome = WEFT__AGENT__OUTCOME__INIT;
    outcome.serial = reply->order->serial;
    outcome.choices = choices.data();
    outcome.n_choices = choices.size();
    roster.hear(rank, outcome, rank == stopped);
  }

  void all_obey(std::initializer_list<Step> steps) {
    for (const Step step : steps) {
      for (const int rank : std::set(roster.enrolled())) obey(rank, step);
    }
  }

  void ask_for(const std::string& choice) {
    offered = {choice};
    swapper.swap(asker.line, choice, Seconds(0));
  }

  // The time for a swap runs out only here.
  std::string refusal() {
    for (;; loop.run_once()) {
      if (const Reply reply = asker.next())
        return reply->kind_case == WEFT__AGENT__REPLY__KIND_REFUSAL ? reply->refusal->reason : "";
    }
  }

  EventLoop loop;
  std::array<Ends, 2> ranks{Ends(loop), Ends(loop)};
  Ends asker{loop};
  Roster roster{2,
                {[this](Weft__Agent__Order& order, const std::vector<int>& receivers) {
                   for (const int rank : receivers) ranks[rank].line->send(order.base);
                 },
                 [](int) { return "host"; }}};
  std::vector<int> wanted;
  AddressBook addresses{[this](int rank) { wanted.push_back(rank); }};
  int stopped = -1;
  std::vector<std::string> offered{"a@1", "a@1:sidecar", "b@1"};
  std::string stranded;
  Swapper swapper{loop,
                  roster,
                  "",
                  {[](const std::string&) {}, [this](const std::string& cause) { stranded = cause; },
                   [this](Epoch epoch, bool open) { open ? addresses.open(epoch) : addresses.close(epoch); }}};
};

TEST_F(Swap, IsAbandonedEverywhereIfARankDoesNotPrepareInTime) {
  ask_for("b@1");
  all_obey({survey});
  obey(0, prepare);
  EXPECT_PRED_FORMAT2(IsSubstring, "from rank 1", refusal());
  obey(1, prepare);
  all_obey({abandon});
  EXPECT_EQ(swapper.transport(), "a@1");
  EXPECT_FALSE(ranks[0].next());
}

TEST_F(Swap, StandsIfARankIsLateOnlyToCommit) {
  ask_for("b@1");
  all_obey({survey, prepare});
  obey(0, commit);
  EXPECT_PRED_FORMAT2(IsSubstring, "have switched to b@1", refusal());
  ask_for("a@1");
  obey(1, commit);
  all_obey({survey, prepare, commit});
  EXPECT_EQ(refusal(), "");
  EXPECT_EQ(swapper.transport(), "a@1");
}

TEST_F(Swap, GoesOnWithoutARankThatEnds) {
  ask_for("b@1");
  all_obey({survey});
  obey(0, prepare);
  roster.remove(1);
  obey(0, commit);
  EXPECT_EQ(asker.next()->swapped->ranks, 1);
}

TEST_F(Swap, FleesToOtherCodeFirstAndEndsWhenNothingIsLeft) {
  Epoch epoch = 1;
  for (const char* next : {"b@1", "a@1:sidecar"}) {
    for (const int rank : {0, 1}) swapper.break_down(rank, epoch, "no path");
    all_obey({survey, prepare, commit});
    EXPECT_EQ(swapper.transport(), next);
    swapper.break_down(0, epoch++, "old news");
    EXPECT_FALSE(ranks[0].next());
  }
  swapper.break_down(1, epoch, "no path");
  all_obey({survey});
  EXPECT_PRED_FORMAT2(IsSubstring, "no path", stranded);
}

TEST_F(Swap, DoesNotBlameTheTransportForAStoppedRank) {
  stopped = 1;
  swapper.break_down(0, 1, "no answer");
  all_obey({survey, survey, prepare, commit});
  EXPECT_EQ(swapper.transport(), "a@1");
}

TEST_F(Swap, AddressesGoOnlyToThoseWhoAskedAndNeverBlockTheAgent) {
  for (int repeat = 0; repeat < 2; ++repeat) addresses.ask(ranks[0].line, 1, 1);
  EXPECT_EQ(wanted, std::vector{1});
  EXPECT_FALSE(ranks[0].next());
  constexpr int count = 5000;  // more than a socket holds
  for (int index = 0; index < count; ++index) addresses.publish(1, 1, std::to_string(index), "host");
  addresses.publish(1, 0, "unwanted", "host");
  for (int index = 0; index < count;) {
    if (const Reply reply = ranks[0].next()) {
      ASSERT_EQ(ipc::view_of(reply->address->address), std::to_string(index++));
    } else {
      loop.run_once();
    }
  }
  EXPECT_FALSE(ranks[1].next());
  roster.remove(1);
  addresses.announce_departure(1);
  EXPECT_EQ(ranks[0].next()->departure->rank, 1);
}

TEST_F(Swap, TheLastWordsOfARankSurviveItsUnreadOrders) {
  ask_for("b@1");
  const std::vector<std::uint8_t> words{1, 2, 3};
  ipc::send_packet(ranks[0].far.get(), words);
  ranks[0].far.reset();
  EXPECT_EQ(ipc::receive_packet(ranks[0].line->socket(), ipc::Wait::no).bytes, words);
  EXPECT_TRUE(ipc::receive_packet(ranks[0].line->socket(), ipc::Wait::no).closed);
}

}  // namespace
}  // namespace weft::launch
