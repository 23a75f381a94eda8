// What schemas/transport.h promises, held against every transport that is installed, in each placement.
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "kernel/control/setting_registry.hpp"
#include "tests/transport/subjects.hpp"

namespace weft::test {
namespace {

using ipc::millisecond;

// The settings go to the registry, as a user's do: a library that is never unloaded keeps its first descriptor.
TransportChoice choose_and_set(const Subject& subject) {
  TransportChoice choice = choose(subject.request);
  for (const auto& [name, value] : subject.settings) {
    // change_setting would refuse, since the settings are in use.
    auto& setting = const_cast<Setting&>(*find_setting(name));
    EXPECT_TRUE(setting.assign(value));
    setting.origin = "a test";
  }
  return choice;
}

class Conformance : public testing::TestWithParam<Subject> {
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

  void reset_while_clogged() {
    clog();
    ASSERT_TRUE(run({&a_, &b_}, [&] { return !b_.received.empty() || !b_.landing.empty(); }));
    a_.port->disconnect(b_.name);
    b_.port->disconnect(a_.name);
    a_.leaving.clear();
    a_.outbox.clear();
    const auto abandoned = b_.landing;
    run_for({&a_, &b_}, 50 * millisecond);
    for (const auto& [token, frame] : abandoned) EXPECT_EQ(b_.landing.at(token), frame);
    EXPECT_TRUE(converse(a_, b_));
  }

  // Has `a_` start something until it is taken, and waits for its end.
  template <class Start>
  [[nodiscard]] bool carry_out(weft_remote_access access, Start start) {
    access.token = std::uint64_t{1} << 63;
    weft_outcome outcome = WEFT_RETRY;
    const std::size_t breaks = a_.causes.size();
    const bool ended = run({&a_, &b_}, [&] {
      if (outcome == WEFT_RETRY) {
        outcome = start(access);
        if (outcome == WEFT_POSTED) a_.leaving[access.token].first = b_.name;
      }
      return outcome != WEFT_RETRY && !a_.leaving.contains(access.token);
    });
    return ended && a_.causes.size() == breaks;
  }

  template <class Word>
  void check_atomics(const void* key, std::string& window) {
    constexpr std::size_t offset = 64;
    const auto present = [&] { return *reinterpret_cast<const Word*>(&window[offset]); };
    const std::string after = window.substr(offset + sizeof(Word), 8);
    for (int round = 0; round < 24; ++round) {
      const auto operation = static_cast<weft_atomic>(round % 3);
      const Word before = present();
      const Word operand = random_();
      const Word expected = before + round % 2;
      Word former = 0;
      ASSERT_TRUE(carry_out({key, offset, &former, sizeof former}, [&](const weft_remote_access& started) {
        return a_.port->atomic(b_.name, started, operation, operand, expected);
      }));
      EXPECT_EQ(former, before);
      const bool replaces = operation == WEFT_SWAP || expected == before;
      EXPECT_EQ(present(), operation == WEFT_FETCH_ADD ? Word(before + operand) : (replaces ? operand : before));
    }
    EXPECT_EQ(window.substr(offset + sizeof(Word), 8), after);
  }

  const TransportChoice choice_ = choose_and_set(GetParam());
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
  b_.overlaps_landings = true;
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
  EXPECT_TRUE(run(all, [&] { return a_.received.size() == 60; }));
  for (const Talker* each : all) EXPECT_EQ(each->causes, std::vector<std::string>());
  EXPECT_EQ(std::ranges::count(a_.received, frame), 60);
}

TEST_P(Conformance, AfterADisconnectNoPayloadIsTouchedAndPostsGoAgain) { reset_while_clogged(); }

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

TEST_P(Conformance, AForgottenPeerCanBeMetAgain) {
  for (int round = 0; round < 5; ++round) {
    ASSERT_TRUE(converse(a_, b_));
    a_.port->disconnect(b_.name);
    a_.port->introduce(b_.name, {});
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

// These need no endpoint to close while another is in use.
class Memory : public Conformance {
 protected:
  void TearDown() override {
    a_.port->disconnect(b_.name);
    b_.port->disconnect(a_.name);
  }
};

TEST_P(Memory, RemoteMemoryIsWrittenReadAndChangedAtomically) {
  if (a_.port->reach() == WEFT_NO_REMOTE_MEMORY) GTEST_SKIP();
  std::string window = noise(2 * WEFT_LARGEST_PAYLOAD, random_);
  std::string model = window;
  std::array<std::byte, WEFT_LARGEST_KEY> key{};
  weft_region* const region = b_.port->expose(window.data(), window.size(), key.data());
  ASSERT_NE(region, nullptr);
  for (int round = 0; round < 40; ++round) {
    // Keys outlast the connection, and whatever it took to give up its payloads.
    if (round == 20 && GetParam().survives_closing) reset_while_clogged();
    std::string local = noise(1 + random_() % (WEFT_LARGEST_PAYLOAD >> random_() % 20), random_);
    const weft_remote_access access{key.data(), random_() % WEFT_LARGEST_PAYLOAD, local.data(), local.size()};
    if (round % 2 == 0) model.replace(access.offset, local.size(), local);
    ASSERT_TRUE(carry_out(access, [&](const weft_remote_access& started) {
      return round % 2 == 0 ? a_.port->write(b_.name, started) : a_.port->read(b_.name, started);
    }));
    ASSERT_TRUE(window == model && local == model.substr(access.offset, local.size())) << "in round " << round;
  }
  if (a_.port->reach() == WEFT_ATOMICS_TOO) {
    check_atomics<std::uint32_t>(key.data(), window);
    check_atomics<std::uint64_t>(key.data(), window);
  }
  b_.port->withdraw(region);
}

TEST_P(Memory, ABufferThatWasRemappedOrDiscardedCarriesWhatItHoldsNow) {
  constexpr std::size_t size = 256 << 10;
  const auto map = [](void* at) {
    return mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at != nullptr ? MAP_FIXED : 0), -1, 0);
  };
  const std::array<void*, 2> buffers{map(nullptr), map(nullptr)};
  b_.fixed_place = buffers[1];
  for (std::size_t round = 0; round < 6; ++round) {
    const std::string payload = noise(size, random_);
    payload.copy(static_cast<char*>(buffers[0]), size);
    ASSERT_TRUE(carry_out({}, [&](const weft_remote_access& started) {
      return a_.port->post(b_.name, {"head", buffers[0], 4, size, started.token, WEFT_HOST_MEMORY, 1});
    }));
    ASSERT_TRUE(run({&a_, &b_}, [&] { return b_.received.size() > round; }));
    ASSERT_TRUE(std::string_view(static_cast<char*>(buffers[1]), size) == payload) << "in round " << round;
    for (void* buffer : buffers) {
      ASSERT_TRUE(round % 2 == 0 ? madvise(buffer, size, MADV_DONTNEED) == 0 : map(buffer) == buffer);
    }
  }
  for (void* buffer : buffers) munmap(buffer, size);
}

INSTANTIATE_TEST_SUITE_P(Installed, Conformance, testing::ValuesIn(every_subject(true)), name_of);
INSTANTIATE_TEST_SUITE_P(Installed, Memory, testing::ValuesIn(every_subject(false)), name_of);

}  // namespace
}  // namespace weft::test
