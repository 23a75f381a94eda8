// What the transports over libraries share, against a network that reorders, refuses and loses messages at will.
#include <unistd.h>

#include <fstream>

#include "plugins/transport/fabric/cards.hpp"
#include "plugins/transport/fabric/lane.hpp"
#include "tests/transport/party.hpp"

namespace weft::test {
namespace {

using fabric::Card;

struct Weather final : fabric::Network {
  struct Way final : fabric::Route {
    std::string address;
  };

  struct End final : fabric::Endpoint {
    End(Weather& weather, fabric::Listener& listener, Use use) : weather(weather), listener(listener), use(use) {
      limits_ = {4096, 8};
    }
    std::string open() override { return address = std::to_string(weather.random()); }
    void shut() override { weather.queues.erase(address); }
    std::unique_ptr<fabric::Route> reach(std::string_view to) override {
      auto way = std::make_unique<Way>();
      way->address = to;
      return way;
    }
    bool send(fabric::Route& route, fabric::Parts message) override {
      if (weather.random() % 4 == 0) return false;
      if (use == Use::lane && weather.until_loss-- == 0) return true;
      auto& queue = weather.queues[static_cast<Way&>(route).address];
      fabric::gather(message, queue.emplace_back(fabric::size_of(message)).data());
      weather.longest_queue = std::max(weather.longest_queue, queue.size());
      return true;
    }
    bool is_sending() const override { return false; }
    unsigned poll() override {
      auto& queue = weather.queues[address];
      if (queue.empty()) return 0;
      std::swap(queue[weather.random() % queue.size()], queue.back());
      const std::vector<std::byte> message = std::move(queue.back());
      queue.pop_back();
      listener.receive(message, {});
      return 1;
    }

    Weather& weather;
    fabric::Listener& listener;
    Use use;
    std::string address;
  };

  std::unique_ptr<fabric::Endpoint> make_endpoint(fabric::Listener& listener, Use use) override {
    return std::make_unique<End>(*this, listener, use);
  }

  std::mt19937_64 random{3};
  std::map<std::string, std::vector<std::vector<std::byte>>> queues;
  std::size_t longest_queue = 0;
  std::int64_t until_loss = -1;
};

struct Station : weft_transport_events {
  Station(Weather& weather, int rank)
      : weft_transport_events{
            .arrived =
                [](weft_transport_events* self, weft_peer, const void* head, std::uint32_t size, std::uint32_t more) {
                  auto& frames = static_cast<Station*>(self)->received;
                  frames.push_back({{static_cast<const char*>(head), size}, std::string(more, '?')});
                  return weft_landing{frames.back().payload.data()};
                },
            .landed = [](weft_transport_events*, weft_peer, std::uint64_t) {},
            .sent = [](weft_transport_events*, weft_peer, std::uint64_t) {},
            .broken = [](weft_transport_events* self, weft_peer,
                         const char* cause) { static_cast<Station*>(self)->causes.emplace_back(cause); },
        },
        name{77, rank},
        desk(weather, {.self = name, .lanes = 1}),
        lane(weather, desk, 0) {}

  void step(const Station& other, const std::deque<Frame>& frames) {
    lane.introduce(other.name, other.desk.address());
    lane.poll(*this);
    for (; posted < frames.size(); ++posted) {
      const auto& [head, payload] = frames[posted];
      const weft_frame frame{head.data(), payload.data(), static_cast<std::uint32_t>(head.size()),
                             static_cast<std::uint32_t>(payload.size())};
      if (lane.post(other.name, frame) == WEFT_RETRY) break;
    }
  }

  weft_peer name;
  fabric::Desk desk;
  fabric::Lane lane;
  std::size_t posted = 0;
  std::deque<Frame> received;
  std::vector<std::string> causes;
};

class Fabric : public testing::Test {
 protected:
  [[nodiscard]] bool run_until(const std::function<bool()>& done) {
    return run({}, [&] {
      for (int step = 0; step < 64; ++step) {
        a_.step(b_, frames_);
        b_.step(a_, frames_);
      }
      return done();
    });
  }

  Weather weather_;
  Station a_{weather_, 0};
  Station b_{weather_, 1};
  std::deque<Frame> frames_;
};

TEST_F(Fabric, FramesArriveInOrderAndWithinCreditThoughMessagesAreShuffledAndRefused) {
  while (frames_.size() < 100) frames_.push_back(random_frame(weather_.random));
  ASSERT_TRUE(run_until([&] { return a_.received.size() + b_.received.size() == 200 && a_.received == frames_; }));
  EXPECT_TRUE(run_until([&] { return b_.received == frames_; }));
  EXPECT_EQ(a_.causes.size() + b_.causes.size(), 0U);
  // Credit itself, and probes, need none.
  EXPECT_LE(weather_.longest_queue, 16U);
}

TEST_F(Fabric, TheLossOfTheLastMessageIsNoticed) {
  frames_ = {{"first"}};
  ASSERT_TRUE(run_until([&] { return a_.received.size() + b_.received.size() == 2; }));
  weather_.until_loss = 0;
  while (a_.lane.post(b_.name, {"lost", nullptr, 4}) == WEFT_RETRY) {
  }
  ASSERT_TRUE(run_until([&] { return !a_.causes.empty() && !b_.causes.empty(); }));
  EXPECT_EQ(a_.causes[0], "the network has lost a message");
  frames_.push_back({"again"});
  EXPECT_TRUE(run_until([&] { return a_.received == frames_ && b_.received == frames_; }));
}

std::string package(int index, const std::string& cards) {
  const std::string sets =
      fmt::format(R"(cpuset="0x{0}" complete_cpuset="0x{0}" nodeset="0x1" complete_nodeset="0x1")", index + 1);
  return fmt::format(R"(<object type="Package" os_index="{0}" {1}><object type="PU" os_index="{0}" {1}/>{2}</object>)",
                     index, sets, cards);
}

std::string slot(int bus, const std::string& name) {
  return fmt::format(R"(<object type="PCIDev" pci_busid="0000:0{}:00.0" pci_type="0207 [15b3:101b] [15b3:0007] 00">)"
                     R"(<object type="OSDev" name="{}" osdev_type="3"/></object>)",
                     bus, name);
}

std::string choice(const std::vector<Card>& cards, std::initializer_list<int> cpus, std::uint32_t size,
                   std::uint32_t rank) {
  fabric::Seat seat{{}, size, rank};
  for (const int cpu : cpus) CPU_SET(cpu, &seat.cpus);
  std::string names;
  for (const Card& card : best_cards(cards, seat)) names += (names.empty() ? "" : " ") + card.name;
  return names;
}

TEST(Cards, TheFastestAreChosenThenTheNearestAndRanksShareThose) {
  const std::string path = scratch_folder() + "/machine.xml";
  const std::string sets = R"(cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1")";
  std::ofstream(path) << R"(<?xml version="1.0" encoding="UTF-8"?>)" << '\n'
                      << R"(<topology version="2.0"><object type="Machine" os_index="0" allowed_cpuset="0x3" )" << sets
                      << R"(><object type="NUMANode" os_index="0" )" << sets << "/>"
                      << package(0, slot(1, "a") + slot(2, "b")) << package(1, slot(3, "c"))
                      << "</object></topology>\n";
  setenv("HWLOC_XMLFILE", path.c_str(), 1);
  const std::vector<Card> alike{{"a:1", "", 0, 100}, {"b:1", "", 0, 98}, {"third", "0000:03:00.0", 0, 100}};
  EXPECT_EQ(choice(alike, {0}, 4, 0), "a:1 b:1");
  EXPECT_EQ(choice(alike, {0}, 4, 1), "b:1 a:1");
  EXPECT_EQ(choice(alike, {1}, 4, 2), "third");
  EXPECT_EQ(choice(alike, {0, 1}, 4, 2), "third a:1 b:1");
  const std::vector<Card> unlike{{"a", "", 20, 0}, {"c", "", 0, 100}};
  EXPECT_EQ(choice(unlike, {0}, 2, 0), "c");
  EXPECT_EQ(choice(unlike, {1}, 10, 0), "a");
  unsetenv("HWLOC_XMLFILE");
  unlink(path.c_str());
}

}  // namespace
}  // namespace weft::test
