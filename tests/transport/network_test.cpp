// TCP between hosts with several addresses. Each host is a set of namespaces that the test makes, so nothing here can
// reach the machine's own network.
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <thread>

#include "plugins/transport/tcp/sockets.hpp"
#include "tests/transport/party.hpp"

namespace weft::test {
namespace {

using Settings = std::map<std::string, std::string>;

class Host {
 public:
  explicit Host(const std::string& name) {
    std::jthread([&] {
      if (unshare(CLONE_NEWNET | CLONE_NEWUTS) != 0 || sethostname(name.data(), name.size()) != 0) return;
      network_.reset(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
      names_.reset(open("/proc/thread-self/ns/uts", O_RDONLY | O_CLOEXEC));
    }).join();
  }

  // Says whether it could be run there.
  bool within(const std::function<void()>& work) const {
    bool entered = false;
    std::jthread([&] {
      entered = setns(network_.get(), CLONE_NEWNET) == 0 && setns(names_.get(), CLONE_NEWUTS) == 0;
      if (entered) work();
    }).join();
    return entered;
  }
  bool shell(const std::string& commands) const {
    int status = -1;
    return within([&] { status = std::system(("PATH=$PATH:/usr/sbin:/sbin; " + commands).c_str()); }) && status == 0;
  }
  std::string path() const { return fmt::format("/proc/{}/fd/{}", getpid(), network_.get()); }

  // In a sidecar, which stays in the host that it was started in.
  std::unique_ptr<Party> start(int rank, const Settings& settings = {}) const {
    TransportSetup setup = setup_for(rank);
    setup.one_machine = false;
    std::unique_ptr<Party> party;
    within([&] { party = std::make_unique<Party>(with_settings(choose("tcp:sidecar"), settings), setup); });
    return party;
  }

 private:
  ipc::Descriptor network_;
  ipc::Descriptor names_;
};

// Two hosts that each have a docker0 with the same address, and a cable between them.
class Network : public testing::Test {
 protected:
  void SetUp() override {
    const std::string docker =
        "ip link set lo up && ip link add docker0 type veth peer name guest && ip address add 172.17.0.1/16 dev "
        "docker0 "
        "&& ip link set docker0 up && ip link set guest up && ";
    if (!east_.shell(docker + "ip link add eth0 type veth peer name eth0 netns " + west_.path() +
                     " && ip link set eth0 up") ||
        !west_.shell(docker + "ip link set eth0 up")) {
      GTEST_SKIP() << "this needs the ip command and the right to make network namespaces";
    }
  }

  void connect_by_version_4() const {
    ASSERT_TRUE(east_.shell("ip address add 10.1.0.1/24 dev eth0"));
    ASSERT_TRUE(west_.shell("ip address add 10.1.0.2/24 dev eth0"));
  }

  Host east_{"east"};
  Host west_{"west"};
};

std::string complaint(Party& from, Party& to) {
  from.meet(to);
  from.send(to, {"lost"});
  return run({&from, &to}, [&] { return !from.causes.empty(); }) ? from.causes[0] : "";
}

TEST_F(Network, APathIsFoundWithoutSettings) {
  connect_by_version_4();
  const auto east = east_.start(0);
  EXPECT_TRUE(converse(*east, *west_.start(1)));
  EXPECT_TRUE(converse(*east, *east_.start(2)));
}

TEST_F(Network, SoIsOneOverIpVersion6Alone) {
  if (!east_.shell("ip address add fd00::1/64 dev eth0 nodad")) GTEST_SKIP() << "no IPv6 here";
  ASSERT_TRUE(west_.shell("ip address add fd00::2/64 dev eth0 nodad"));
  EXPECT_TRUE(converse(*east_.start(0), *west_.start(1)));
}

TEST_F(Network, AWrongHostFailsTheHandshakeAndTheNextAddressIsTried) {
  connect_by_version_4();
  // The dialler does not know that 172.17.0.1 is its own too, and another rank has the same port there.
  const Settings same_ports{{"tcp_first_port", "7000"}};
  const auto impostor = east_.start(2, same_ports);
  const auto west = west_.start(1, same_ports);
  const auto east = east_.start(0, {{"tcp_include", "lo"}});
  tcp::Address address = *tcp::Address::decode(west->transport->address());
  ASSERT_EQ(address.ports, tcp::Address::decode(impostor->transport->address())->ports);
  std::ranges::sort(address.ips, std::greater(), &tcp::Ip::bytes);
  ASSERT_EQ(address.ips[0].text(), "172.17.0.1");
  east->port->introduce(west->name, address.encode());
  east->send(*west, {"found"});
  ASSERT_TRUE(run({east.get(), west.get(), impostor.get()}, [&] { return !west->received.empty(); }));
  EXPECT_TRUE(east->causes.empty() && impostor->received.empty());
}

TEST_F(Network, AFailureNamesBothHostsAndEachAddressWithItsCause) {
  ASSERT_TRUE(west_.shell("ip address add 10.2.0.2/24 dev eth0"));
  const std::string cause = complaint(*east_.start(0), *west_.start(1));
  for (const char* part : {"east cannot reach rank 1 on west", "10.2.0.2: Network is unreachable (no route",
                           "172.17.0.1: Connection refused (the rank has ended, or another host has that address)"}) {
    EXPECT_PRED2(has, cause, part);
  }
}

TEST_F(Network, AnExcludedAddressIsNeitherOfferedNorAnswered) {
  connect_by_version_4();
  ASSERT_TRUE(west_.shell("ip address add 10.3.0.2/24 dev eth0"));
  const auto east = east_.start(0);
  const auto west = west_.start(1, {{"tcp_exclude", "10.1.0.0/24"}});
  EXPECT_FALSE(has(complaint(*east, *west), "10.1.0.2"));

  tcp::Address forced = *tcp::Address::decode(west->transport->address());
  forced.ips = {*tcp::Ip::parse("10.1.0.2")};
  east->port->introduce(west->name, forced.encode());
  east->send(*west, {"unwanted"});
  ASSERT_TRUE(run({east.get(), west.get()}, [&] { return east->causes.size() == 2; }));
  EXPECT_PRED2(has, east->causes[1], "10.1.0.2: the handshake was refused");
}

}  // namespace
}  // namespace weft::test
