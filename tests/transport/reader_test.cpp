// Seeded fuzzing of all that reads bytes from elsewhere: frames, greetings, addresses and record rings.
#include <sodium.h>

#include <cstring>

#include "ipc/record_ring.hpp"
#include "plugins/transport/tcp/frame_reader.hpp"
#include "plugins/transport/tcp/handshake.hpp"
#include "plugins/transport/tcp/interfaces.hpp"
#include "tests/transport/party.hpp"

namespace weft::test {
namespace {

using tcp::FrameReader;
using tcp::Greeting;
using tcp::Handshake;
using tcp::Ip;

struct Recorder : weft_transport_events {
  Recorder() : weft_transport_events{on_arrived, on_landed} {}

  static weft_landing on_arrived(weft_transport_events* self, weft_peer peer, const void* head, std::uint32_t head_size,
                                 std::uint32_t payload_size) {
    return static_cast<Recorder*>(self)->talker.arrived({JobId{peer.job}},
                                                        {static_cast<const std::byte*>(head), head_size}, payload_size);
  }
  static void on_landed(weft_transport_events* self, weft_peer peer, std::uint64_t token) {
    static_cast<Recorder*>(self)->talker.landed({JobId{peer.job}}, token);
  }

  Talker talker;
};

// The plainest reading of the format.
std::vector<Frame> parse(std::string_view stream) {
  std::vector<Frame> frames;
  for (tcp::Prefix prefix{}; stream.copy(reinterpret_cast<char*>(&prefix), sizeof prefix) == sizeof prefix;) {
    stream.remove_prefix(sizeof prefix);
    if (prefix.kind == tcp::Prefix::Kind::receipts && prefix.head_size == 0 && prefix.payload_size == 0) continue;
    if (prefix.kind > tcp::Prefix::Kind::lent_frame || prefix.head_size == 0 || prefix.head_size > WEFT_LARGEST_HEAD ||
        prefix.payload_size > WEFT_LARGEST_PAYLOAD || prefix.head_size + prefix.payload_size > stream.size()) {
      break;
    }
    frames.push_back({std::string(stream.substr(0, prefix.head_size)),
                      std::string(stream.substr(prefix.head_size, prefix.payload_size))});
    stream.remove_prefix(prefix.head_size + prefix.payload_size);
  }
  return frames;
}

TEST(FrameReader, AnyStreamCutAnyhowReadsAsTheModelDoes) {
  std::mt19937_64 random(4);
  for (int round = 0; round < 5000; ++round) {
    std::string stream;
    for (int count = 0; count < 8; ++count) {
      const tcp::Prefix prefix{static_cast<tcp::Prefix::Kind>(random() % 2), 0,
                               static_cast<std::uint32_t>(1 + random() % 20),
                               static_cast<std::uint32_t>(random() % 2 * (random() % 40))};
      stream.append(reinterpret_cast<const char*>(&prefix), sizeof prefix) +=
          noise(prefix.head_size + prefix.payload_size, random);
    }
    const tcp::Prefix receipts{tcp::Prefix::Kind::receipts, 1};
    stream += std::string(reinterpret_cast<const char*>(&receipts), sizeof receipts) + stream;
    for (int changes = round % 3; changes > 0; --changes)
      stream[random() % stream.size()] = static_cast<char>(random() % 2 * random());

    FrameReader reader;
    Recorder recorder;
    for (auto rest = std::as_bytes(std::span(stream));
         !rest.empty() && reader.state() == FrameReader::State::reading;) {
      const auto piece = rest.first(1 + random() % std::min<std::size_t>(rest.size(), 1 << random() % 9));
      const std::size_t in_gap = random() % 2 * std::min(piece.size(), reader.gap().size());
      std::ranges::copy(piece.first(in_gap), reader.gap().begin());
      reader.take(in_gap, piece.subspan(in_gap), {}, recorder);
      rest = rest.subspan(piece.size());
    }
    ASSERT_EQ(recorder.talker.received, parse(stream)) << round;
  }
}

class Greetings : public testing::Test {
 protected:
  Greetings() { EXPECT_GE(sodium_init(), 0); }

  // Runs both ends, with `meddle` on the wire. Says whether both came to the end.
  bool shake(Handshake dialler, Handshake answerer, const std::function<void(int, std::string&)>& meddle = {}) {
    for (int step = 0; step < 3; ++step) {
      Handshake& speaker = step % 2 == 0 ? dialler : answerer;
      Handshake& hearer = step % 2 == 0 ? answerer : dialler;
      EXPECT_EQ(hearer.outgoing(), nullptr);
      std::string bytes(reinterpret_cast<const char*>(speaker.outgoing()), sizeof(Greeting));
      speaker.sent();
      if (meddle) meddle(step, bytes);
      for (std::size_t at = 0, count = 0; at < bytes.size(); at += count) {
        count = bytes.copy(reinterpret_cast<char*>(hearer.room().data()), 1 + random_() % hearer.room().size(), at);
        if (hearer.received(count) != nullptr) return false;
      }
    }
    return dialler.done() && answerer.done() && answerer.peer() == caller_.self;
  }
  bool shake(const std::function<void(int, std::string&)>& meddle) {
    return shake(Handshake(caller_, called_.self), Handshake(called_), meddle);
  }

  std::mt19937_64 random_{5};
  tcp::Identity caller_{{9, 0}, 3, {'s', 'e', 'c', 'r', 'e', 't'}};
  tcp::Identity called_{{9, 1}, 3, caller_.secret};
};

TEST_F(Greetings, TheSecretIsProvedAndNotSent) {
  EXPECT_TRUE(shake([](int, std::string& bytes) { EXPECT_FALSE(has(bytes, "secret")); }));
}

TEST_F(Greetings, AnyChangedBitEndsThem) {
  for (std::size_t bit = 0; bit < 3 * 8 * sizeof(Greeting); ++bit) {
    ASSERT_FALSE(shake([&](std::size_t step, std::string& bytes) {
      if (step == bit % 3) bytes[bit / 24] ^= 1 << bit / 3 % 8;
    }));
  }
}

TEST_F(Greetings, RecordedOnesAreOfNoUse) {
  std::vector<std::string> recorded;
  ASSERT_TRUE(shake([&](int, std::string& bytes) { recorded.push_back(bytes); }));
  for (int pair = 0; pair < 9; ++pair) {
    EXPECT_FALSE(shake([&](int step, std::string& bytes) {
      if (step == pair / 3) bytes = recorded[pair % 3];
    }));
  }
}

TEST_F(Greetings, AnotherSecretRankJobOrLaneIsRefused) {
  for (const tcp::Identity& wrong : {tcp::Identity{called_.self, 3, {}},
                                     {{9, 2}, 3, caller_.secret},
                                     {{8, 1}, 3, caller_.secret},
                                     {called_.self, 4, caller_.secret}}) {
    EXPECT_FALSE(shake(Handshake(caller_, called_.self), Handshake(wrong)));
  }
}

TEST(Address, WhateverDecodesEncodesToTheSame) {
  std::mt19937_64 random(6);
  const std::string whole = tcp::Address{"node", {1, 2, 3}, {*Ip::parse("10.0.0.1/8"), *Ip::parse("fd00::1")}}.encode();
  ASSERT_TRUE(tcp::Address::decode(whole));
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes = round % 4 == 0 ? whole.substr(0, 1 + random() % whole.size()) : whole;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::optional<tcp::Address> address = tcp::Address::decode(bytes);
    if (!address) continue;
    ASSERT_EQ(address->encode(), bytes);
    ASSERT_EQ(tcp::dialling_order(address->ips, address->ips).size(), address->ips.size());
  }
}

std::string texts(const std::vector<Ip>& ips) {
  std::string all;
  for (const Ip& ip : ips) all += ip.text() + " ";
  return all;
}

TEST(Address, NeighboursAreTriedFirstAndOurOwnLast) {
  const Ip docker = *Ip::parse("172.17.0.1/16");
  EXPECT_EQ(texts(tcp::dialling_order({docker, *Ip::parse("10.0.16.2"), *Ip::parse("10.0.15.2")},
                                      {docker, *Ip::parse("10.0.0.1/20")})),
            "10.0.15.2 10.0.16.2 172.17.0.1 ");
}

TEST(Interfaces, SettingsChooseByNameOrNetwork) {
  const std::vector<tcp::Interface> all{{"lo", *Ip::parse("127.0.0.1")},
                                        {"eth0", *Ip::parse("10.1.2.3")},
                                        {"ib0", *Ip::parse("192.168.0.3")},
                                        {"lo", *Ip::parse("::1")},
                                        {"ib0", *Ip::parse("fd00::3")}};
  EXPECT_EQ(texts(choose_ips(all, "", "", false)), "10.1.2.3 192.168.0.3 fd00::3 ");
  EXPECT_EQ(texts(choose_ips(all, "ib*", "fd00::/8", false)), "192.168.0.3 ");
  EXPECT_EQ(texts(choose_ips(all, "10.0.0.0/15, fd00::3", "", false)), "10.1.2.3 fd00::3 ");
  EXPECT_EQ(texts(choose_ips(all, "", "", true)), "127.0.0.1 ");
  EXPECT_EQ(texts(choose_ips(all, "ib0", "", true)), "127.0.0.1 ");
  EXPECT_EQ(texts(choose_ips(all, "::1", "", true)), "::1 ");
  for (const char* wrong : {"eth9", "10.0.0.0/33", "10.0/8", "::/"})
    EXPECT_THROW(choose_ips(all, wrong, "", false), std::runtime_error);
}

TEST(RecordRing, RecordsComeInOrderUntilAChangedByteIsNoticed) {
  std::mt19937_64 random(7);
  for (int round = 0; round < 100; ++round) {
    const auto ring = std::make_unique<ipc::RecordRing>();
    ipc::RecordWriter writer(*ring);
    ipc::RecordReader reader(*ring);
    std::deque<std::string> model;
    for (int step = 0; step < 500 && !reader.corrupt(); ++step) {
      const std::string record = noise(1 + random() % (ipc::RecordRing::largest_record >> random() % 12), random);
      writer.refresh();
      if (random() % 3 != 0 && writer.write({std::as_bytes(std::span(record))})) model.push_back(record);
      if (round % 2 == 1) ring->bytes[random() % sizeof ring->bytes] ^= std::byte{4};
      const auto read = random() % 2 == 0 ? reader.read() : std::span<const std::byte>();
      if (read.empty()) continue;
      ASSERT_EQ(std::string_view(reinterpret_cast<const char*>(read.data()), read.size()), model.front());
      model.pop_front();
    }
    ASSERT_TRUE(round % 2 == 1 || !reader.corrupt());
  }
}

}  // namespace
}  // namespace weft::test
