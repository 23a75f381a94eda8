// What is TCP's own, on loopback: dialling, strangers, resets and scale.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugins/transport/tcp/handshake.hpp"
#include "plugins/transport/tcp/interfaces.hpp"
#include "plugins/transport/tcp/sockets.hpp"
#include "tests/transport/party.hpp"

namespace weft::test {
namespace {

using ipc::millisecond;

tcp::Address address_of(const Party& party) { return *tcp::Address::decode(party.transport->address()); }

ipc::Descriptor call(const Party& party) {
  ipc::Descriptor socket = tcp::begin_connecting(address_of(party).ips[0], address_of(party).ports[0]);
  pollfd connected{socket.get(), POLLOUT, 0};
  EXPECT_EQ(poll(&connected, 1, 5000), 1);
  return socket;
}

// Fails the test if anything was said before.
bool is_hung_up(const ipc::Descriptor& socket) {
  char byte = 0;
  const ssize_t count = recv(socket.get(), &byte, 1, 0);
  EXPECT_LE(count, 0);
  return count == 0 || errno != EAGAIN;
}

// Holds for as long as it lives, unless the hard limit is lower.
class DescriptorLimit {
 public:
  explicit DescriptorLimit(rlim_t count) {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit limit{count, usual_.rlim_max};
    holds = setrlimit(RLIMIT_NOFILE, &limit) == 0;
  }
  ~DescriptorLimit() { setrlimit(RLIMIT_NOFILE, &usual_); }

  bool holds;

 private:
  rlimit usual_{};
};

class Tcp : public testing::Test {
 protected:
  const TransportChoice choice_ = choose("tcp");
  Party a_{choice_, 0};
  Party b_{choice_, 1};
  std::mt19937_64 random_{8};
};

TEST_F(Tcp, SilenceEndsAConnectionWithinAMinute) {
  int limit = 0;
  socklen_t size = sizeof limit;
  getsockopt(call(b_).get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &limit, &size);
  EXPECT_TRUE(limit > 0 && limit <= 60'000) << limit;
}

TEST_F(Tcp, AStoppedProcessOfAnotherJobIsWaitedFor) {
  TransportSetup setup = setup_for(0);
  setup.self.job = JobId{78};
  Party guest(choice_, setup);
  a_.meet(guest);
  a_.send(guest, {"late"});
  run_for({&a_}, 4500 * millisecond);
  EXPECT_TRUE(run({&a_, &guest}, [&] { return !guest.received.empty(); }));
  EXPECT_TRUE(a_.causes.empty());
}

TEST_F(Tcp, OneMachineListensOnLoopbackAndConnectsOnFirstUse) {
  ASSERT_EQ(address_of(a_).ips.size(), 1U);
  EXPECT_EQ(address_of(a_).ips[0].text(), "127.0.0.1");
  EXPECT_PRED2(has, contents_of("/proc/net/tcp"),
               fmt::format("0100007F:{:04X} 00000000:0000 0A", address_of(a_).ports[0]));
  const std::size_t before = open_descriptors(getpid());
  a_.meet(b_);
  run_for({&a_, &b_}, millisecond);
  EXPECT_EQ(open_descriptors(getpid()), before);
}

TEST_F(Tcp, DialsThatCrossInAnyOrderLeaveOneConnectionAndKeepOrder) {
  // A first large frame makes each lane's pipe.
  ASSERT_TRUE(converse(a_, b_));
  for (const auto& [from, to] : {std::pair{&a_, &b_}, {&b_, &a_}}) {
    from->send(*to, {"large", noise(WEFT_LARGEST_PAYLOAD, random_)});
    ASSERT_TRUE(run({&a_, &b_}, [&] { return a_.idle() && b_.idle(); }));
    to->received.clear();
  }
  const std::size_t with_one_connection = open_descriptors(getpid());
  for (int round = 0; round < 150; ++round) {
    a_.port->disconnect(b_.name);
    b_.port->disconnect(a_.name);
    std::vector<Frame> frames;
    for (int step = 0; step < 16; ++step) {
      frames.push_back({std::to_string(step), noise(round % 50 == 0 ? WEFT_LARGEST_PAYLOAD : 0, random_)});
      a_.send(b_, frames.back());
      b_.send(a_, frames.back());
      (random_() % 2 == 0 ? a_ : b_).step();
    }
    ASSERT_TRUE(run({&a_, &b_}, [&] {
      return a_.received.size() + b_.received.size() == 32 && a_.idle() && b_.idle() &&
             open_descriptors(getpid()) == with_one_connection;
    })) << round;
    ASSERT_EQ(std::exchange(a_.received, {}), frames);
    ASSERT_EQ(std::exchange(b_.received, {}), frames);
    ASSERT_EQ(a_.causes.size() + b_.causes.size(), 0U);
  }
}

TEST_F(Tcp, NoFrameIsLostWithoutNewsWhileBothEndsHangUpAtRandom) {
  a_.meet(b_);
  b_.meet(a_);
  for (int round = 0; round < 200; ++round) {
    for (int step = 0; step < 20; ++step) {
      const auto [self, other] = random_() % 2 == 0 ? std::pair{&a_, &b_} : std::pair{&b_, &a_};
      if (random_() % 6 == 0) self->port->disconnect(other->name);
      self->send(*other, {"chatter"});
      self->step();
    }
    ASSERT_TRUE(converse(a_, b_)) << round;
  }
}

TEST_F(Tcp, LendingToAConnectionThatHasEndedRaisesNoSignal) {
  for (int round = 0; round < 8; ++round) {
    ASSERT_TRUE(converse(a_, b_));
    b_.port->disconnect(a_.name);
    // With no poll between, one frame draws a reset and the next meets it.
    const std::string payload(131'072 << round % 4, 'p');
    while (a_.port->post(b_.name, {"h", payload.data(), 1, static_cast<std::uint32_t>(payload.size())}) != WEFT_RETRY)
      continue;
    ASSERT_TRUE(run({&a_}, [&] { return std::ssize(a_.causes) > round; }));
  }
}

TEST_F(Tcp, LentHeadsStayAsTheyWereUntilTheyAreRead) {
  Party lender(with_settings(choice_, {{"tcp_lending_threshold", "1"}}), 2);
  ASSERT_TRUE(converse(lender, b_));
  b_.received.clear();
  std::vector<Frame> frames;
  for (int count = 0; count < 1000; ++count) {
    frames.push_back({noise(1 + random_() % 1200, random_), noise(1 + random_() % 300, random_)});
    lender.send(b_, frames.back());
  }
  while (lender.step()) continue;
  ASSERT_TRUE(run({&lender, &b_}, [&] { return b_.received.size() == frames.size() && lender.idle(); }));
  EXPECT_EQ(b_.received, frames);
}

TEST_F(Tcp, PayloadsArriveWhenNoneIsLent) {
  Party copier(with_settings(choose("tcp:sidecar"), {{"tcp_lending_threshold", "0"}}), 2);
  const std::vector frames(20, Frame{"large", noise(WEFT_LARGEST_PAYLOAD, random_)});
  copier.meet(b_);
  for (const Frame& frame : frames) copier.send(b_, frame);
  ASSERT_TRUE(run({&copier, &b_}, [&] { return b_.received.size() == frames.size(); }));
  EXPECT_EQ(b_.received, frames);
}

TEST_F(Tcp, ABreakNamesBothEnds) {
  ASSERT_TRUE(converse(a_, b_));
  b_.port->disconnect(a_.name);
  ASSERT_TRUE(run({&a_}, [&] { return !a_.causes.empty(); }));
  EXPECT_PRED2(has, a_.causes[0], fmt::format("between {0} and rank 1 on {0} broke", address_of(a_).host));
}

TEST_F(Tcp, StrangersAreNotAnsweredAndHoldNothingUp) {
  std::vector<ipc::Descriptor> noisy;
  for (int round = 0; round < 100; ++round) {
    const std::string words =
        (round % 2 == 0 ? "weft-tcp" : "") + noise(sizeof(tcp::Greeting) + random_() % 3000, random_);
    send(noisy.emplace_back(call(b_)).get(), words.data(), words.size(), MSG_NOSIGNAL);
  }
  ASSERT_TRUE(run({&b_}, [&] { return std::ranges::all_of(noisy, is_hung_up); }));

  noisy.clear();
  const DescriptorLimit limit(1024);
  const std::size_t before = open_descriptors(getpid());
  std::vector<ipc::Descriptor> silent;
  while (silent.size() < 120) silent.push_back(call(b_));
  EXPECT_TRUE(converse(a_, b_));
  EXPECT_LT(open_descriptors(getpid()), before + silent.size() + 70);
  EXPECT_TRUE(b_.causes.empty());
}

TEST_F(Tcp, AHandshakeEndsAfterTwoSecondsAtBothEnds) {
  const ipc::Nanoseconds start = ipc::now();
  const ipc::Descriptor stranger = call(a_);
  send(stranger.get(), "weft", 4, MSG_NOSIGNAL);
  a_.meet(b_);
  a_.send(b_, {"unheard"});
  for (a_.step(); a_.causes.empty() || !is_hung_up(stranger); a_.step()) {
    const ipc::Nanoseconds wait = a_.port->arm();
    ASSERT_LE(wait, 2 * ipc::second);
    pollfd source{a_.port->descriptor(), POLLIN, 0};
    poll(&source, 1, wait / millisecond + 1);
  }
  EXPECT_GE(ipc::now() - start, 2 * ipc::second);
  EXPECT_PRED2(has, a_.causes[0], "127.0.0.1: no answer within 2 s");
}

TEST_F(Tcp, ACallerIsAcceptedOnceThereAreDescriptorsAgain) {
  a_.meet(b_);
  a_.send(b_, {"late"});
  a_.step();
  if (const DescriptorLimit none(0); none.holds) b_.port->poll(b_);
  EXPECT_LT(b_.port->arm(), ipc::second);
  EXPECT_TRUE(run({&a_, &b_}, [&] { return !b_.received.empty(); }));
}

TEST_F(Tcp, ItWorksOverIpVersion6) {
  const auto interfaces = tcp::list_interfaces();
  if (std::ranges::count(interfaces, *tcp::Ip::parse("::1"), &tcp::Interface::ip) == 0) GTEST_SKIP() << "no IPv6 here";
  Party c(with_settings(choose("tcp:sidecar"), {{"tcp_include", "::1"}}), 2);
  EXPECT_EQ(address_of(c).ips[0].text(), "::1");
  a_.meet(c);
  EXPECT_TRUE(converse(a_, c));
}

TEST_F(Tcp, OneRankServesThousandsOfPeers) {
  constexpr int peers = 2000;
  const DescriptorLimit limit(6 * peers);
  if (!limit.holds) GTEST_SKIP() << "too few descriptors";
  std::deque<Party> crowd;
  std::vector<Talker*> all{&a_};
  for (int rank = 2; rank < 2 + peers; ++rank) {
    TransportSetup setup = setup_for(rank);
    setup.lanes = 1;
    all.push_back(&crowd.emplace_back(choice_, setup));
    if (rank % 16 == 0) all.push_back(&a_);
    crowd.back().meet(a_);
  }
  for (Party& party : crowd) party.send(a_, {"here"});
  ASSERT_TRUE(run(all, [&] { return a_.received.size() == peers; }));
  for (const Party& party : crowd) a_.send(party, {"welcome"});
  a_.step();
  EXPECT_TRUE(
      run(all, [&] { return std::ranges::all_of(crowd, [](const Party& party) { return !party.received.empty(); }); }));
}

}  // namespace
}  // namespace weft::test
