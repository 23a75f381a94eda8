
#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <memory>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "ipc/inbox.hpp"
#include "ipc/ring_reader.hpp"
#include "ipc/ring_writer.hpp"

namespace weft::ipc {
namespace {

struct Sent {
  std::uint32_t number;
  std::uint32_t length;
};

void fill(Cell& cell, Sent sent) {
  std::memcpy(cell.slot->body, &sent, sizeof sent);
  std::memset(cell.payload, static_cast<int>(sent.number % 251), sent.length);
  cell.publish(sent.number % 128);
}

Sent read(const Cell& cell) {
  Sent sent{};
  std::memcpy(&sent, cell.slot->body, sizeof sent);
  EXPECT_EQ(cell.heading.payload(), sent.length);
  EXPECT_EQ(cell.heading.label(), sent.number % 128);
  const std::vector expected(sent.length, static_cast<std::byte>(sent.number % 251));
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), cell.payload));
  return sent;
}

// One end of a pair of rings that share a relay.
struct End {
  RingWriter writer;
  RingReader reader;
  Relay relay;
  std::deque<Sent> due;
  std::set<std::uint32_t> grows_at;  // the numbers of the frames at which its reader does

  // As a channel does.
  Cell claim(std::uint32_t length, End& peer, std::uint32_t& number) {
    Cell cell = writer.claim(length, relay);
    if (cell || length == 0 || !writer.can_grow()) return cell;
    cell = writer.claim(0, relay);
    if (!cell) return cell;
    peer.grows_at.insert(++number);
    fill(cell, peer.due.emplace_back(Sent{number, 0}));
    writer.grow();
    return writer.claim(length, relay);
  }
};

// From the start of the counts, and from just before they wrap.
class RingPair : public testing::TestWithParam<std::uint32_t> {};

TEST_P(RingPair, DeliversInOrderWhateverTheInterleaving) {
  const auto rings = std::make_unique<Ring[]>(2);
  Slot relayed{};
  for (int side : {0, 1}) rings[side].consumed = RingPosition{GetParam(), GetParam() * cache_line};
  End ends[2] = {{RingWriter(rings[0]), RingReader(rings[1]), Relay(relayed, true)},
                 {RingWriter(rings[1]), RingReader(rings[0]), Relay(relayed, false)}};
  constexpr std::uint32_t tray_size = Ring::largest_payload(Ring::least_capacity);
  std::vector<std::byte> trays(std::size_t{2} * Rack::places * tray_size);
  // Other peers have all but three of the second rack's.
  constexpr std::uint32_t elsewhere = ~0b1110U;
  std::atomic<std::uint32_t> taken[2] = {0, elsewhere};
  const Rack racks[2] = {{trays.data(), &taken[0]}, {&trays[trays.size() / 2], &taken[1]}};
  for (int side : {0, 1}) ends[side].relay.trays = {racks[side], racks[1 - side], side == 0, tray_size};
  std::mt19937 random(GetParam());
  std::uint32_t number = 0;
  int refusals = 0;
  int on_trays = 0;
  for (int burst = 0; burst < 1500; ++burst) {
    const std::uint32_t side = random() % 2;
    const bool writes = random() % 2 == 0;
    const std::uint32_t longest = random() % 4 == 0 ? tray_size : random() % 100;
    End& end = ends[side];
    for (auto steps = random() % (random() % 16 == 0 ? 700 : 3) + 1; steps > 0; --steps) {
      if (writes) {
        const auto length = static_cast<std::uint32_t>(random() % (longest + 1));
        Cell cell = end.claim(length, ends[1 - side], number);
        const Sent sent{++number, length};
        if (!cell) {
          ASSERT_FALSE(ends[1 - side].due.empty()) << "an empty ring has room";
          ++refusals;
          break;
        }
        on_trays += cell.heading.tray() != 0 ? 1 : 0;
        fill(cell, sent);
        ends[1 - side].due.push_back(sent);
      } else {
        const Cell cell = end.reader.peek(end.relay);
        ASSERT_EQ(static_cast<bool>(cell), !end.due.empty());
        if (!cell) break;
        ASSERT_EQ(read(cell).number, end.due.front().number);
        if (end.grows_at.contains(end.due.front().number)) end.reader.grow();
        end.due.pop_front();
        end.reader.consume(cell, end.relay);
      }
    }
  }
  EXPECT_GT(refusals, 0);
  EXPECT_GT(on_trays, 0);
  for (End& end : ends) {
    EXPECT_FALSE(end.writer.can_grow());
    while (const Cell cell = end.reader.peek(end.relay)) end.reader.consume(cell, end.relay);
    end.relay.trays.put_all_back();
  }
  EXPECT_EQ(taken[0], 0);
  EXPECT_EQ(taken[1], elsewhere);
}

INSTANTIATE_TEST_SUITE_P(Starts, RingPair, testing::Values(0U, 1000U, 0x12345U, 0xffffff00U));

TEST(Ring, GrowsWholeWithoutItsReader) {
  const auto ring = std::make_unique<Ring>();
  End writing{RingWriter(*ring, Ring::most_capacity)};
  End reading;
  constexpr std::uint32_t length = 8 << 10;
  std::uint32_t number = 0;
  std::set<const std::byte*> places;
  while (Cell cell = writing.claim(length, reading, number)) {
    EXPECT_TRUE(places.insert(cell.payload).second);
    cell.publish(0);
  }
  EXPECT_EQ(places.size() * length, Ring::most_capacity);
}

TEST(Ring, TouchesOnlyItsFirstPartUntilItHasCarriedMuch) {
  const auto ring = std::make_unique<Ring>();
  Relay none;
  RingWriter out(*ring);
  RingReader in(*ring);
  constexpr std::uint32_t length = 512;
  std::uint32_t carried = 0;
  for (Cell cell; carried < 64 << 20 && (cell = out.claim(length, none)); carried += length) {
    ASSERT_LE(cell.payload + length, ring->payloads + Ring::first_capacity);
    cell.publish(0);
    in.consume(in.peek(none), none);
  }
  EXPECT_EQ(carried >> 20, 16);
  EXPECT_TRUE(out.claim(0, none)) << "there is room to tell the reader";
}

TEST(Ring, ServesAnotherWriterOnceClosed) {
  const auto ring = std::make_unique<Ring>();
  // It waits for a turn that nobody gives it.
  Slot unused{};
  Relay none(unused, false);
  for (std::uint32_t writer = 0; writer < 50; ++writer) {
    RingWriter out(*ring);
    RingReader in(*ring);
    for (std::uint32_t number = 0; number < 37; ++number) {
      ASSERT_FALSE(in.peek(none));
      Cell cell = out.claim(999, none);
      fill(cell, {writer + number, 999});
      ASSERT_EQ(read(in.peek(none)).number, writer + number);
      in.consume(in.peek(none), none);
    }
    in.close();
  }
}

TEST(Ring, ExpectsMoreFramesOnlyWithinATurnAsLongAsTheLast) {
  const auto ring = std::make_unique<Ring>();
  Relay none;
  RingWriter out(*ring);
  RingReader in(*ring);
  const auto write = [&](std::uint32_t count) {
    for (std::uint32_t number = 0; number < count; ++number) {
      Cell cell = out.claim(99, none);
      fill(cell, {number, 99});
    }
  };
  write(20);
  EXPECT_EQ(in.frames_to_come(0), 0);
  while (const Cell cell = in.peek(none)) in.consume(cell, none);
  EXPECT_EQ(in.frames_to_come(0), 0) << "the turn is longer than the last";
  EXPECT_EQ(in.frames_to_come(1), 20) << "this side has answered";
  write(5);
  in.expect_more_like(in.peek(none), none, 1);
  EXPECT_FALSE(in.find_batch(6));
  EXPECT_TRUE(in.find_batch(3));
  for (int frame = 0; frame < 3; ++frame) {
    EXPECT_FALSE(in.is_at_pause());
    in.consume(in.peek(none), none);
  }
  EXPECT_TRUE(in.is_at_pause());
  EXPECT_EQ(in.frames_to_come(1), 17);
}

TEST(Inbox, KeepsEachWritersOrder) {
  constexpr std::uint32_t writers = 4;
  constexpr std::uint32_t frames = 3000;
  const auto inbox = std::make_unique<Inbox>();
  std::vector<std::jthread> threads;
  threads.reserve(writers);
  for (std::uint32_t writer = 0; writer < writers; ++writer) {
    threads.emplace_back([&, writer] {
      for (std::uint32_t number = 0; number < frames; ++number) {
        const std::uint32_t length = number % 7 == 0 ? number * 31 % (Inbox::largest_payload + 1) : number % 300;
        Cell cell;
        while (!(cell = inbox->claim(length, writer))) std::this_thread::yield();
        fill(cell, {number, length});
      }
    });
  }
  std::vector<std::uint32_t> next(writers);
  for (std::uint32_t count = 0; count < writers * frames; ++count) {
    while (!inbox->peek()) std::this_thread::yield();
    EXPECT_EQ(read(inbox->peek()).number, next.at(inbox->writer())++);
    inbox->consume();
  }
  EXPECT_FALSE(inbox->peek());
}

}  // namespace
}  // namespace weft::ipc
