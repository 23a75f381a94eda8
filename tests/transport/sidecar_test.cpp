// The life of a sidecar, and what it cannot do to its rank.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "ipc/descriptor.hpp"
#include "ipc/note_line.hpp"
#include "tests/transport/party.hpp"

namespace weft::test {
namespace {

using ipc::millisecond;

char state_of(pid_t process) {
  const std::string stat = contents_of(fmt::format("/proc/{}/stat", process));
  return stat.empty() ? 'Z' : stat[stat.rfind(')') + 2];
}

bool comes_to(pid_t process, char state) {
  return run({}, [&] { return state_of(process) == state; });
}

// As the service thread would. Gives the failure.
std::string supervise_until_failure(Transport& transport) {
  for (const ipc::Nanoseconds end = ipc::now() + 10 * ipc::second; ipc::now() < end;) {
    Result<ipc::Nanoseconds> wait = transport.supervise();
    if (!wait) return last_failure();
    pollfd alarm{transport.alarm(), POLLIN, 0};
    poll(&alarm, 1, *wait / millisecond + 1);
  }
  return "";
}

class Sidecar : public testing::Test {
 protected:
  const TransportChoice choice_ = choose("tcp:sidecar");
};

TEST_F(Sidecar, OneThatIsKilledIsReplacedAtTheSameAddress) {
  Party peer(choose("tcp"), 1);
  TransportSetup setup = setup_for(0);
  for (int round = 0; round < 5; ++round) {
    Party party(choice_, setup);
    if (round > 0) {
      EXPECT_EQ(party.transport->address(), setup.former_address);
    }
    setup.former_address = party.transport->address();
    ASSERT_TRUE(converse(peer, party));
    kill(party.transport->sidecar_pid(), SIGKILL);
    ASSERT_TRUE(comes_to(party.transport->sidecar_pid(), 'Z'));
    EXPECT_PRED2(has, supervise_until_failure(*party.transport), "was killed");
    party.send(peer, {"into the void", "payload"});
    ASSERT_TRUE(run({&party, &peer}, [&] { return std::ssize(peer.causes) > round; }));
  }
}

TEST_F(Sidecar, ACrashIsNamed) {
  Party party({std::make_shared<Plugin>(troubled("crash_posting")), Placement::sidecar}, 0);
  party.send(party, {"boom"});
  party.step();
  ASSERT_TRUE(comes_to(party.transport->sidecar_pid(), 'Z'));
  EXPECT_PRED2(has, supervise_until_failure(*party.transport), "crashed with SIGSEGV");
}

TEST_F(Sidecar, OneThatStopsAnsweringIsKilled) {
  const Party party(choice_, 0);
  kill(party.transport->sidecar_pid(), SIGSTOP);
  EXPECT_PRED2(has, supervise_until_failure(*party.transport), "did not answer");
  EXPECT_TRUE(comes_to(party.transport->sidecar_pid(), 'Z'));
}

TEST_F(Sidecar, AnIdleOneSleepsAndIsNotSuspected) {
  Party party(choice_, 0);
  Party peer(choice_, 1);
  ASSERT_TRUE(converse(party, peer));
  ASSERT_TRUE(comes_to(party.transport->sidecar_pid(), 'S'));
  const auto time_run = [&] {
    return std::stoll(contents_of(fmt::format("/proc/{}/schedstat", party.transport->sidecar_pid())));
  };
  const ipc::Nanoseconds before = time_run();
  for (int look = 0; look < 14; ++look) {
    ASSERT_TRUE(party.transport->supervise()) << last_failure();
    usleep(50'000);
    ASSERT_TRUE(comes_to(party.transport->sidecar_pid(), 'S'));
  }
  EXPECT_LT(time_run() - before, 20 * millisecond);
}

TEST_F(Sidecar, ItOutlivesTheThreadThatStartedItAndTheProgramsSignals) {
  std::optional<Party> party;
  std::jthread([&] { party.emplace(choice_, 0); }).join();
  for (const int signal : {SIGINT, SIGHUP, SIGUSR1}) kill(party->transport->sidecar_pid(), signal);
  Party peer(choice_, 1);
  EXPECT_TRUE(converse(*party, peer));
}

TEST_F(Sidecar, AFrameThatWasGivenUpDoesNotArriveWithAnothersPayload) {
  Party party(with_settings(choice_, {{"tcp_lending_threshold", "1"}}), 0);
  Party slow(choose("tcp"), 1);
  Party other(choose("tcp"), 2);
  ASSERT_TRUE(converse(party, slow) && converse(party, other));
  const Frame given_up{"old", std::string(40'000, 'o')};
  party.send(slow, given_up);
  run_for({&party}, 20 * millisecond);
  party.port->disconnect(slow.name);
  run_for({&party}, 20 * millisecond);
  party.send(other, {"new", std::string(40'000, 'n')});
  ASSERT_TRUE(run({&party, &other}, [&] { return !other.received.empty(); }));
  ASSERT_TRUE(run({&slow}, [&] { return !slow.causes.empty(); }));
  EXPECT_EQ(std::ranges::count(slow.received, given_up), std::ssize(slow.received));
}

volatile std::sig_atomic_t child_signals = 0;

TEST_F(Sidecar, TheProgramSeesNoChildAndLendsNoDescriptor) {
  const auto former = std::signal(SIGCHLD, [](int) { child_signals = 1; });
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  const ipc::Descriptor reader(ends[0]);
  Party party(choice_, 0);
  close(ends[1]);
  char byte = 0;
  EXPECT_EQ(read(reader.get(), &byte, 1), 0);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);
  const pid_t sidecar = party.transport->sidecar_pid();
  party.transport.reset();
  EXPECT_TRUE(comes_to(sidecar, 'Z'));
  EXPECT_EQ(child_signals, 0);
  std::signal(SIGCHLD, former);
}

TEST_F(Sidecar, ItDiesWithItsRankEvenIfStoppedOrIfAChildLivesOn) {
  for (const bool stopped : {true, false}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
    ipc::Descriptor ours(ends[0]);
    const ipc::Descriptor theirs(ends[1]);
    pid_t sidecar = 0;
    const pid_t rank = fork();
    if (rank == 0) {
      ours.reset();
      const Party party(choice_, 0);
      sidecar = party.transport->sidecar_pid();
      if (stopped || fork() != 0) send(theirs.get(), &sidecar, sizeof sidecar, 0);
      _exit(recv(theirs.get(), &sidecar, 1, 0));
    }
    ASSERT_EQ(recv(ours.get(), &sidecar, sizeof sidecar, 0), ssize_t{sizeof sidecar});
    ASSERT_TRUE(comes_to(sidecar, 'S'));
    if (stopped) kill(sidecar, SIGSTOP);
    kill(rank, SIGKILL);
    waitpid(rank, nullptr, 0);
    EXPECT_TRUE(comes_to(sidecar, 'Z'));
  }
}

// The segment of the one sidecar that this process has.
ipc::SidecarSegment& shared_segment() {
  const std::string maps = '\n' + contents_of("/proc/self/maps");
  const std::size_t line = maps.rfind('\n', maps.find("memfd:weft-sidecar"));
  return *reinterpret_cast<ipc::SidecarSegment*>(std::stoull(maps.substr(line + 1), nullptr, 16));
}

TEST_F(Sidecar, ScribblingOverItsRingsDeliversNothingFalse) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 30; ++round) {
    Party party(choice_, 0);
    Party peer(choose("tcp"), 1);
    ASSERT_TRUE(converse(party, peer));
    ipc::SidecarLane& lane = shared_segment().lanes[0];
    const Frame frame{noise(3000, random)};
    for (int count = 0; count < 20; ++count) peer.send(party, frame);
    ASSERT_TRUE(run({&peer}, [&] { return lane.inward.ring.written > 20 * frame.head.size(); }));
    // The positions of either ring, or the records that wait.
    ipc::RecordRing& ring = round % 3 == 0 ? lane.outward.ring : lane.inward.ring;
    const std::size_t start = round % 3 == 2 ? 1000 + random() % 50'000 : 0;
    noise(200, random).copy(reinterpret_cast<char*>(&ring) + start, 200);
    party.send(peer, frame);
    ASSERT_TRUE(run({&party}, [&] { return !party.transport->supervise(); }));
    EXPECT_EQ(std::ranges::count(party.received, frame), std::ssize(party.received));
  }
}

TEST_F(Sidecar, WellSealedNonsenseIsHarmlessToo) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 60; ++round) {
    Party party(choice_, 0);
    kill(party.transport->sidecar_pid(), SIGSTOP);
    ipc::RecordWriter forger(shared_segment().lanes[0].inward.ring);
    const auto number = [&](std::uint64_t usual) {
      return random() % 32 == 0 ? random() >> random() % 64 : random() % usual;
    };
    while (party.transport->supervise()) {
      using Kind = ipc::Note::Kind;
      const ipc::Note note{random() % 8 != 0 ? Kind::frame : static_cast<Kind>(number(8)),
                           static_cast<std::uint32_t>(number(ipc::Passage::slot_count)),
                           {random(), static_cast<std::int64_t>(random())},
                           number(5000)};
      const std::string bytes = noise(number(100) % (ipc::RecordRing::largest_record - sizeof note), random);
      forger.refresh();
      forger.write({std::as_bytes(std::span(&note, 1)), std::as_bytes(std::span(bytes))});
      party.step();
    }
    EXPECT_PRED2(has, last_failure(), "wrote nonsense");
  }
}

}  // namespace
}  // namespace weft::test
