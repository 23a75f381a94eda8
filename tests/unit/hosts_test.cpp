// Lists of hosts, the dealing of ranks to them, and the wires between their agents.
#include "tools/mpiexec/plan/hosts.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/plan/allocation.hpp"
#include "tools/mpiexec/plan/mapping.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

std::string describe(const HostList& list) {
  std::vector<std::string> entries;
  for (const HostEntry& entry : list)
    entries.push_back(entry.name + (entry.slots ? fmt::format("={}", *entry.slots) : ""));
  return join(entries, " ");
}

TEST(HostList, TakesSlurmsRangesAndAddresses) {
  EXPECT_EQ(describe(parse_host_list("a,n[08-10,7]:2, b")), "a n08=2 n09=2 n10=2 n7=2 b");
  EXPECT_EQ(describe(parse_host_list("r[1-2]n[9-10].ib")), "r1n9.ib r1n10.ib r2n9.ib r2n10.ib");
  EXPECT_EQ(describe(parse_host_list("fd00::1,[fd00::2]:3,me@10.0.0.1:4")), "fd00::1 fd00::2=3 me@10.0.0.1=4");
}

TEST(HostList, TakesSlurmsCounts) {
  HostList nodes = parse_host_list("n[1-4]");
  EXPECT_FALSE(assign_slurm_counts(nodes, "4(x2),1"));
  EXPECT_FALSE(assign_slurm_counts(nodes, "4(x5)"));
  EXPECT_TRUE(assign_slurm_counts(nodes, "3,128(x2),1"));
  EXPECT_EQ(describe(nodes), "n1=3 n2=128 n3=128 n4=1");
}

TEST(HostList, SurvivesAbbreviation) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> names;
    for (int number = random() % 120; names.size() < 20; number += random() % 4 == 0 ? 2 : 1) {
      const std::string digits = (trial % 2 == 0 && number < 100 ? "0" : "") + std::to_string(number);
      names.push_back(random() % 9 == 0 ? "r1x" : "r1n" + digits);
    }
    EXPECT_EQ(describe(parse_host_list(abbreviate_hosts(names))), join(names, " "));
  }
  EXPECT_EQ(abbreviate_hosts({"n08", "n09", "n10", "gpu"}), "n[08-10],gpu");
}

// The host of each rank, one rank at a time.
std::vector<int> model(const std::vector<int>& slots, int ranks, bool by_host) {
  std::vector<int> round;  // one pass over all slots
  for (int level = 0; level < std::ranges::max(slots); ++level) {
    for (int host = 0; host < std::ssize(slots); ++host) {
      if (slots[host] > level) round.push_back(host);
    }
  }
  if (!by_host) std::ranges::sort(round);
  std::vector<int> hosts(ranks);
  for (int rank = 0; rank < ranks; ++rank) hosts[rank] = round[rank % round.size()];
  if (!by_host) std::ranges::sort(hosts);
  return hosts;
}

TEST(Mapping, DealsRanksAsAModelDoesAndUsesNoOtherHost) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<int> slots(1 + random() % 6);
    HostList list;
    for (int& count : slots) list.push_back({fmt::format("h{}.invalid", list.size()), count = 1 + random() % 4});
    Options options{.applications = std::vector<Application>(1 + random() % 3)};
    int ranks = 0;
    for (Application& application : options.applications) ranks += application.ranks.emplace(1 + random() % 12);
    options.placement.by_host = random() % 2 == 0;

    const Mapping mapping(options, list);
    const JobShape shape = mapping.shape({});
    const std::vector<int> expected = model(slots, ranks, options.placement.by_host);
    ASSERT_EQ(shape.size(), ranks);
    for (int rank = 0; rank < ranks; ++rank) ASSERT_EQ(mapping.hosts()[shape.host_of(rank)], list[expected[rank]].name);
    EXPECT_EQ(std::ssize(mapping.hosts()), std::ranges::max(expected) + 2);
    EXPECT_EQ(shape.universe_size, std::max(ranks, std::reduce(slots.begin(), slots.end())));
  }
}

TEST(Mapping, OfAMillionRanksIsOneBlock) {
  for (const bool by_host : {false, true}) {
    const Options options{.applications = {{}}, .placement = {.by_host = by_host}};
    const JobShape shape = Mapping(options, parse_host_list("h[1-10000].invalid:100")).shape({});
    EXPECT_EQ(shape.size(), 1'000'000);
    EXPECT_EQ(shape.blocks.size(), 1U);
  }
}

TEST(TreeShape, LeadsFromAnyHostToAnyOtherOverNeighbours) {
  for (const int width : {1, 2, 5, 64}) {
    const TreeShape shape{40, width};
    for (int pair = 0; pair < shape.hosts * shape.hosts; ++pair) {
      const int to = pair % shape.hosts;
      for (int at = pair / shape.hosts, hops = 0; at != to; ++hops) {
        const int next = shape.next_hop(at, to);
        ASSERT_TRUE(std::ranges::count(shape.children_of(std::min(at, next)), std::max(at, next)) == 1 &&
                    hops < shape.hosts);
        at = next;
      }
    }
  }
}

class Wires : public testing::Test {
 protected:
  static constexpr Seconds patience{60};

  void SetUp() override {
    gate.on<Weft__Tree__Text>(weft__tree__text__descriptor, [this](const auto&, std::shared_ptr<Wire> wire) {
      answered = std::move(wire);
      answered->listen({[this](const Parcel& parcel) { heard.emplace_back(ipc::view_of(parcel.open()->text->text)); },
                        [this](const std::string& why) { cause = why; }});
    });
  }

  static void send(Wire& wire, const std::string& text) {
    Weft__Tree__Text message = WEFT__TREE__TEXT__INIT;
    message.text = ipc::bytes_field(text);
    wire.send(Parcel(message.base));
  }

  EventLoop loop;
  Gate gate{loop, {.interface = "lo", .patience = patience}};
  std::shared_ptr<Wire> answered;
  std::vector<std::string> heard;
  std::string cause;
};

TEST_F(Wires, CarryParcelsOfAnySizeInOrderAndProveWhoCalls) {
  const Identity caller;
  std::shared_ptr<Wire> wire = dial(loop, Card::parse(gate.card().text()).value_or(Card()), patience, caller);
  send(*wire, "first");
  std::vector<std::string> sent;
  for (std::size_t length = 0; length < 10'000'000; length = 3 * length + 1)
    send(*wire, sent.emplace_back(length, 'a' + sent.size()));
  ASSERT_TRUE(loop.run_until([&] { return heard.size() == sent.size(); }, patience));
  EXPECT_TRUE(heard == sent);
  EXPECT_EQ(answered->peer(), caller.public_key);
  wire.reset();
  ASSERT_TRUE(loop.run_until([&] { return !cause.empty(); }, patience));
  EXPECT_EQ(cause, "its agent has ended");
}

TEST_F(Wires, AreNotMadeToAnotherAgentAtTheSamePort) {
  Card stale = gate.card();
  stale.key = Identity().public_key;
  EXPECT_THROW(dial(loop, stale, patience), Failure);
}

TEST_F(Wires, PassOverAnAddressWhereNobodyListens) {
  Card card = gate.card();
  card.addresses.insert(card.addresses.begin(), "127.0.0.2");
  const std::shared_ptr<Wire> wire = dial(loop, card, patience);
  send(*wire, "first");
  EXPECT_TRUE(loop.run_until([&] { return bool(answered); }, patience));
}

}  // namespace
}  // namespace weft::launch
