// What schemas/transport.h promises, held against every transport that is installed, in each placement.
#include <poll.h>
#include <unistd.h>

#include <thread>

#include "tests/transport/party.hpp"

namespace weft::test {
namespace {

using ipc::millisecond;

class Conformance : public testing::TestWithParam<std::string> {
 protected:
  Conformance() {
    a_.meet(b_);
    b_.meet(a_);
  }

  Frame large() { return {"large", noise(WEFT_LARGEST_PAYLOAD, random_)}; }

  // Leaves `a_` with frames for `b_` that the transport has no room for, as `b_` does not poll.
  void clog() {
    ASSERT_TRUE(converse(a_, b_));
    for (int round = 0; round < 100 && a_.outbox[b_.name].empty(); ++round) {
      for (int count = 0; count < 16; ++count) a_.send(b_, large());
      run_for({&a_}, 20 * millisecond);
    }
    ASSERT_FALSE(a_.outbox[b_.name].empty());
  }

  const TransportChoice choice_ = choose(GetParam());
  Party a_{choice_, 0};
  Party b_{choice_, 1};
  std::mt19937_64 random_{1};
};

std::vector<Frame> sorted(std::vector<Frame> frames) {
  std::ranges::sort(frames);
  return frames;
}

// Steps only when the port says that there is a reason.
void run_asleep(Talker& talker, const std::function<bool()>& done) {
  for (talker.step(); !done(); talker.step()) {
    const ipc::Nanoseconds wait = talker.port->arm();
    const timespec timeout = ipc::to_timespec(std::min(wait, 5 * ipc::second));
    pollfd source{talker.port->descriptor(), POLLIN, 0};
    ASSERT_TRUE(ppoll(&source, 1, &timeout, nullptr) > 0 || wait < 5 * ipc::second) << "a wake-up was lost";
  }
}

TEST_P(Conformance, FramesOfEverySizeArriveWholeBothWaysAtOnce) {
  std::vector<Frame> frames{
      {"x"}, {"x", "y"}, {noise(WEFT_LARGEST_HEAD, random_), noise(WEFT_LARGEST_PAYLOAD, random_)}};
  while (frames.size() < 400) frames.push_back(random_frame(random_));
  for (const Frame& frame : frames) {
    a_.send(b_, frame);
    b_.send(a_, frame);
  }
  ASSERT_TRUE(
      run({&a_, &b_}, [&] { return a_.received.size() + b_.received.size() == 800 && a_.idle() && b_.idle(); }));
  EXPECT_EQ(sorted(a_.received), sorted(frames));
  EXPECT_EQ(sorted(b_.received), sorted(frames));
  EXPECT_EQ(b_.senders, std::vector(400, a_.name));
  EXPECT_EQ(a_.causes.size() + b_.causes.size(), 0U);
}

TEST_P(Conformance, ItTalksToTheOtherPlacement) {
  const Placement other = choice_.placement == Placement::sidecar ? Placement::in_process : Placement::sidecar;
  if (choice_.plugin->placements.size() < 2) GTEST_SKIP();
  Party c({choice_.plugin, other}, 2);
  EXPECT_TRUE(converse(a_, c));
}

TEST_P(Conformance, ADroppedPayloadSpoilsNothingAfterIt) {
  b_.drops_payloads = true;
  a_.send(b_, large());
  a_.send(b_, {"next"});
  ASSERT_TRUE(run({&a_, &b_}, [&] { return b_.received.size() == 2; }));
  EXPECT_EQ(sorted(b_.received), (std::vector<Frame>{{"large"}, {"next"}}));
}

TEST_P(Conformance, LanesServeThreadsAtOnceAndWakeThem) {
  std::vector<Frame> frames;
  while (frames.size() < 60) frames.push_back(random_frame(random_));
  std::atomic<int> unfinished = 2 * lanes;
  std::vector<std::jthread> threads;
  for (int lane = 0; lane < lanes; ++lane) {
    for (const auto& [self, other] : {std::pair{&a_, &b_}, {&b_, &a_}}) {
      threads.emplace_back([=, &unfinished, self = self, other = other]() mutable {
        Talker talker;
        talker.port = &self->transport->port(lane);
        talker.port->introduce(other->name, other->transport->address());
        for (Frame& frame : frames) {
          frame.head[0] = static_cast<char>(lane);
          talker.send(*other, frame);
        }
        run_asleep(talker, [&] { return talker.idle() && talker.received.size() == frames.size(); });
        EXPECT_EQ(sorted(talker.received), sorted(frames));
        // The other side may still need this one's polls.
        for (--unfinished; unfinished > 0; usleep(1000)) talker.step();
      });
    }
  }
}

TEST_P(Conformance, ASleeperIsWokenThoughAnotherThreadPolledMeanwhile) {
  if (b_.port->descriptor() < 0) GTEST_SKIP();
  ASSERT_TRUE(run({&b_}, [&] { return b_.port->arm() > 0; }));
  for (int round = 0; round < 20; ++round) ASSERT_TRUE(converse(a_, b_));
  a_.send(b_, {"wake"});
  pollfd source{b_.port->descriptor(), POLLIN, 0};
  EXPECT_TRUE(run({&a_}, [&] { return poll(&source, 1, 0) == 1; }));
}

TEST_P(Conformance, AnIdleLaneLetsItsHostSleep) {
  ASSERT_TRUE(converse(a_, b_));
  pollfd source{b_.port->descriptor(), POLLIN, 0};
  EXPECT_TRUE(run({&a_, &b_}, [&] { return b_.port->arm() > 0 && poll(&source, 1, 10) == 0; }));
}

TEST_P(Conformance, APeerThatDoesNotListenHoldsUpNoOther) {
  clog();
  Party c(choice_, 2);
  a_.meet(c);
  a_.send(c, large());
  ASSERT_TRUE(run({&a_, &c}, [&] { return c.received.size() == 1; }));
  EXPECT_TRUE(run({&a_, &b_}, [&] { return a_.idle(); }));
  EXPECT_TRUE(a_.causes.empty());
}

TEST_P(Conformance, ManyPeersSendLargeFramesToOne) {
  std::deque<Party> crowd;
  std::vector<Talker*> all{&a_};
  const Frame frame = large();
  for (int rank = 2; rank < 22; ++rank) {
    all.push_back(&crowd.emplace_back(choice_, rank));
    crowd.back().meet(a_);
    for (int count = 0; count < 3; ++count) crowd.back().send(a_, frame);
  }
  run_for({all.begin() + 1, all.end()}, 30 * millisecond);
  ASSERT_TRUE(run(all, [&] { return a_.received.size() == 60; }));
  EXPECT_EQ(std::ranges::count(a_.received, frame), 60);
}

TEST_P(Conformance, AfterADisconnectNoPayloadIsTouchedAndPostsGoAgain) {
  clog();
  ASSERT_TRUE(run({&b_}, [&] { return !b_.received.empty() || !b_.landing.empty(); }));
  a_.port->disconnect(b_.name);
  b_.port->disconnect(a_.name);
  a_.leaving.clear();
  a_.outbox.clear();
  const auto abandoned = b_.landing;
  run_for({&a_, &b_}, 50 * millisecond);
  for (const auto& [token, frame] : abandoned) EXPECT_EQ(b_.landing.at(token), frame);
  EXPECT_TRUE(converse(a_, b_));
}

TEST_P(Conformance, ADisconnectFromWithinAnEventStopsTheLanding) {
  b_.on_arrival = [&](ProcessName peer) { b_.port->disconnect(peer); };
  a_.send(b_, {"head", "payload"});
  ASSERT_TRUE(run({&a_, &b_}, [&] { return !b_.landing.empty(); }));
  run_for({&a_, &b_}, 10 * millisecond);
  EXPECT_EQ(b_.landing.begin()->second.payload, "???????");
}

TEST_P(Conformance, APostFromWithinAnEventIsSent) {
  ASSERT_TRUE(converse(a_, b_));
  b_.on_arrival = [&](ProcessName peer) { EXPECT_EQ(b_.port->post(peer, {"echo", nullptr, 4}), WEFT_DONE); };
  a_.send(b_, {"call"});
  ASSERT_TRUE(run({&a_, &b_}, [&] { return !a_.received.empty(); }));
  EXPECT_EQ(a_.received[0].head, "echo");
}

TEST_P(Conformance, APeerThatHasGoneIsReportedAndItsSuccessorReached) {
  clog();
  b_.transport.reset();
  const auto abandoned = b_.landing;
  ASSERT_TRUE(run({&a_}, [&] { return !a_.causes.empty(); }));
  EXPECT_NE(a_.causes[0], "");
  EXPECT_EQ(b_.landing, abandoned);
  Party successor(choice_, 1);
  EXPECT_TRUE(converse(a_, successor));
}

TEST_P(Conformance, ADamagedAddressIsReported) {
  for (std::size_t round = 0; round < 20; ++round) {
    a_.port->introduce(b_.name, b_.transport->address().substr(0, round * b_.transport->address().size() / 20));
    a_.send(b_, {"lost"});
    ASSERT_TRUE(run({&a_}, [&] { return a_.causes.size() > round; }));
  }
}

TEST_P(Conformance, AnotherJobIsNotHeard) {
  TransportSetup foreign = setup_for(0);
  foreign.self.job = JobId{78};
  foreign.secret[0] ^= 1;
  Party outsider(choice_, foreign);
  outsider.meet(b_);
  outsider.send(b_, {"intrusion"});
  run_for({&outsider, &b_}, 30 * millisecond);
  EXPECT_TRUE(b_.received.empty());
  EXPECT_TRUE(converse(a_, b_));
}

TEST_P(Conformance, ClosingLeavesNoDescriptor) {
  const std::size_t before = open_descriptors(getpid());
  {
    Party c(choice_, 2);
    Party d(choice_, 3);
    ASSERT_TRUE(converse(c, d));
  }
  EXPECT_EQ(open_descriptors(getpid()), before);
}

std::vector<std::string> every_transport() {
  std::vector<std::string> titles;
  for (const TransportChoice& choice : find_transports("").take()) {
    // The parties all live in this process.
    if (!choice.plugin->one_endpoint || choice.placement == Placement::sidecar) titles.push_back(choice.title());
  }
  return titles;
}

std::string as_identifier(const testing::TestParamInfo<std::string>& title) {
  std::string name = title.param;
  std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Installed, Conformance, testing::ValuesIn(every_transport()), as_identifier);

}  // namespace
}  // namespace weft::test
