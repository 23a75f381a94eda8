// Two links face each other over a fake transport. Whatever it does, each takes the other's records once and in order.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <set>

#include "ipc/timer.hpp"
#include "kernel/link/switchboard.hpp"
#include "tests/unit/fake_transport.hpp"

namespace weft::testing {
namespace {

using Faults = FakeNetwork::Faults;
using Data = std::vector<std::byte>;
using ipc::microsecond;
using ipc::Nanoseconds;

constexpr Nanoseconds patience = 10 * ipc::second;
constexpr Faults every_fault{.refuse = 20, .reorder = 30, .duplicate = 10, .copy = 50, .cut = 3};

struct Written {
  std::uint8_t label;
  Data body;
  Data payload;

  bool operator==(const Written&) const = default;
};

// One rank: it writes records that a seed decides, and lists those that it takes.
struct Side final : link::Surroundings, link::Receiver {
  enum Way { inlined, copied, lent, lent_or_copied };

  Side(int rank, std::uint64_t seed, Nanoseconds& clock) : peer{1 - rank}, random(seed), clock(clock) {}

  link::Receiver& receiver_for(link::Link& /*link*/) override { return *this; }
  link::Grant grant() override { return granted; }
  std::optional<std::string> locate(Epoch /*epoch*/, Rank /*peer*/, bool /*afresh*/) override { return "there"; }
  void give_up(Epoch /*epoch*/, Rank /*peer*/, std::string_view cause) override { failure = cause; }
  Nanoseconds now() override {
    const Nanoseconds time = clock;
    may_lose_core();
    return time;
  }
  bool set_alarm(Nanoseconds at) override { return alarm = at, clock += alarm_cost, may_lose_core(), true; }
  // The service thread then sees the alarm, and forgets it unless something is held.
  void may_lose_core() {
    if (!loses_core || random() % 8 != 0) return;
    clock += ipc::millisecond;
    if (!board.holding()) alarm = ipc::never;
  }
  void rouse() override {}

  bool take(const link::Record& record) override {
    const std::byte* payload = record.payload != nullptr ? record.payload : landing.data();
    taken.push_back({record.label, {record.body.begin(), record.body.end()}, {payload, payload + record.payload_size}});
    return true;
  }
  std::byte* place(const link::Record& record) override {
    landing = Data(record.payload_size);
    return record.label % 2 == 0 ? landing.data() : nullptr;
  }
  void returned(void* token) override {
    const auto loan = std::ranges::find(loans, token, [](Data& each) { return static_cast<void*>(&each); });
    ASSERT_NE(loan, loans.end());
    // Only a loan that may be copied can overtake those before it.
    EXPECT_TRUE(copyable.erase(token) > 0 || loan == loans.begin());
    std::ranges::fill(*loan, std::byte{0xdd});
    loans.erase(loan);
  }
  bool has_more() const override { return writes_on; }
  bool rewrites_soon() const override { return false; }
  void set_peer_congested(bool congested) override { peer_congested = congested; }

  Data some_bytes(std::size_t size) {
    Data bytes(size, static_cast<std::byte>(random()));
    for (std::size_t at = 0; at < size; at += 1 + at / 8) bytes[at] = static_cast<std::byte>(random());
    return bytes;
  }

  // Says whether there was room.
  bool write(Way way, Bytes size) {
    Written record{static_cast<std::uint8_t>(random()), some_bytes(random() % (link::longest_body + 1)),
                   some_bytes(size)};
    link::Link& link = board.link(peer);
    if (way >= lent) {
      Data& loan = loans.emplace_back(record.payload);
      if (!link.lend(record.label, record.body, loan, &loan, way == lent_or_copied)) return loans.pop_back(), false;
      if (way == lent_or_copied) copyable.insert(&loan);
    } else {
      std::byte* room = way == copied ? link.claim_bulk(size) : link.claim(size);
      if (room == nullptr) return false;
      std::ranges::copy(record.payload, room);
      way == copied ? link.publish_bulk(record.label, record.body, size)
                    : link.publish(record.label, record.body, size);
    }
    written.push_back(std::move(record));
    return true;
  }

  bool write_any() {
    const auto up_to = [&](Bytes most) { return 1 + static_cast<Bytes>(random() % most >> random() % 8); };
    switch (random() % 10) {
      case 0: return write(random() % 2 == 0 ? lent : lent_or_copied, up_to(link::longest_payload / 8));
      case 1:
        return write(copied, up_to(random() % 8 == 0 ? link::longest_packed_payload : link::longest_copied_payload));
      case 2: return write(inlined, up_to(link::longest_inline_payload));
      default: return write(inlined, 0);
    }
  }

  void poll() {
    board.poll();
    board.flush();
  }

  Rank peer;
  std::mt19937_64 random;
  Nanoseconds& clock;
  link::Switchboard board{*this, fake_job, 2, patience};
  link::Grant granted;
  std::vector<Written> written;
  std::vector<Written> taken;
  std::list<Data> loans;
  std::set<void*> copyable;
  Data landing;
  std::string failure;
  Nanoseconds alarm = 0;
  Nanoseconds alarm_cost = 0;
  bool peer_congested = false;
  bool writes_on = false;
  bool loses_core = false;
};

struct Pair {
  Pair(std::uint64_t seed, Faults faults) : random(seed), sides{Side(0, random(), clock), Side(1, random(), clock)} {
    networks.emplace_back(random(), faults);
    commit(0);
    commit(1);
  }

  FakeNetwork& network() { return networks.back(); }
  void commit(int rank) {
    if (std::exchange(epochs[rank], networks.size()) == networks.size()) return;
    sides[rank].board.attach(&network().port(rank), static_cast<Epoch>(networks.size()));
  }

  // Both sides write and poll in a random order, and change transports at different moments.
  void run(std::size_t records, int steps_per_swap = 0) {
    while (sides[0].written.size() + sides[1].written.size() < records) {
      const int rank = static_cast<int>(random() % 2);
      clock += static_cast<Nanoseconds>(random() % 8) * microsecond;
      if (random() % 3 != 0 || !sides[rank].write_any()) sides[rank].poll();
      if (steps_per_swap == 0) continue;
      if (random() % 8 == 0) commit(rank);
      if (random() % steps_per_swap == 0) networks.emplace_back(random(), network().faults);
    }
  }

  void poll_both(Nanoseconds pause = 100 * microsecond) {
    clock += pause;
    for (Side& side : sides) side.poll();
  }

  ::testing::AssertionResult settle() {
    commit(0);
    commit(1);
    const auto settled = [](Side& side) { return side.board.link(side.peer).settle(); };
    for (int step = 0; !settled(sides[0]) || !settled(sides[1]); ++step) {
      if (step == 1'000'000) return ::testing::AssertionFailure() << "the links are stuck";
      poll_both();
    }
    for (const int rank : {0, 1}) {
      if (sides[rank].taken != sides[1 - rank].written) return ::testing::AssertionFailure() << "the records differ";
      if (!sides[rank].loans.empty()) return ::testing::AssertionFailure() << "a payload was not returned";
      if (!sides[rank].failure.empty()) return ::testing::AssertionFailure() << "a link gave up";
    }
    return ::testing::AssertionSuccess();
  }

  Nanoseconds clock = ipc::second;
  std::mt19937_64 random;
  std::list<FakeNetwork> networks;
  std::array<Side, 2> sides;
  std::array<std::size_t, 2> epochs{};
};

TEST(Link, SurvivesACutAtEveryFrameBoundary) {
  for (const Faults faults : {Faults{}, Faults{.refuse = 10, .reorder = 50, .duplicate = 20}}) {
    for (int boundary = 0, boundaries = 1; boundary < boundaries; ++boundary) {
      Pair pair(1, faults);
      pair.network().faults.cut_at = boundary;
      pair.run(100);
      ASSERT_TRUE(pair.settle()) << "cut at " << boundary;
      boundaries = pair.network().boundaries();
      ASSERT_GT(boundaries, 30);
    }
  }
}

TEST(Link, DeliversOnceAndInOrderThroughEveryFault) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Pair pair(seed, every_fault);
    pair.run(300);
    ASSERT_TRUE(pair.settle()) << "seed " << seed;
  }
}

TEST(Link, GoesOnAcrossSwapsThatTheSidesMakeAtDifferentTimes) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Pair pair(seed, seed % 2 == 0 ? every_fault : Faults{});
    pair.run(300, 60);
    ASSERT_TRUE(pair.settle()) << "seed " << seed;
  }
}

TEST(Link, ALoneRecordLeavesAtOnceAndABurstInFewFrames) {
  Pair pair(1, {});
  Side& sender = pair.sides[0];
  ASSERT_TRUE(sender.write(Side::inlined, 8));
  EXPECT_EQ(pair.network().frames_taken(), 1);
  for (int count = 0; count < 100; ++count) ASSERT_TRUE(sender.write(Side::inlined, 8));
  EXPECT_EQ(pair.network().frames_taken(), 2);
  EXPECT_TRUE(sender.board.holding());
  EXPECT_GT(sender.alarm, pair.clock);
  EXPECT_LT(sender.alarm, pair.clock + 100 * microsecond);
  sender.poll();
  EXPECT_EQ(pair.network().frames_taken(), 3);
  ASSERT_TRUE(sender.write(Side::inlined, 8));
  EXPECT_EQ(pair.network().frames_taken(), 4);
  pair.clock += 50 * microsecond;
  ASSERT_TRUE(sender.write(Side::inlined, 8));
  EXPECT_EQ(pair.network().frames_taken(), 5);
  EXPECT_TRUE(pair.settle());
}

TEST(Link, NothingIsHeldWithoutAnAlarmToSendIt) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Pair pair(seed, {});
    Side& sender = pair.sides[0];
    sender.loses_core = true;
    for (int burst = 0; burst < 4; ++burst) {
      for (int loans = seed % 8; loans > 0; --loans) ASSERT_TRUE(sender.write(Side::lent, 100));
      for (int records = sender.random() % 6; records > 0; --records) ASSERT_TRUE(sender.write(Side::inlined, 8));
      for (int polls = 0; polls < 50; ++polls) pair.sides[1].poll();
      const bool has_left = pair.sides[1].taken == sender.written;
      ASSERT_TRUE(has_left || (sender.board.holding() && sender.alarm != ipc::never)) << seed;
      for (int polls = 0; polls < 50; ++polls) pair.poll_both(0);
    }
  }
}

TEST(Link, ARunOfBurstsHasItsFirstRecordsHeldTooUntilOneIsAlone) {
  Pair pair(1, {});
  const auto frames_before_and_after_poll = [&](int records) {
    const int start = pair.network().frames_taken();
    for (int count = 0; count < records; ++count) EXPECT_TRUE(pair.sides[0].write(Side::inlined, 8));
    const int before = pair.network().frames_taken() - start;
    pair.sides[0].poll();
    return std::pair(before, pair.network().frames_taken() - start);
  };
  EXPECT_EQ(frames_before_and_after_poll(2), std::pair(2, 2));
  for (int burst = 0; burst < 20; ++burst) frames_before_and_after_poll(2);
  EXPECT_EQ(frames_before_and_after_poll(2), std::pair(1, 1));
  EXPECT_EQ(frames_before_and_after_poll(1), std::pair(0, 1));
  EXPECT_EQ(frames_before_and_after_poll(1), std::pair(1, 1));
  EXPECT_TRUE(pair.settle());
}

TEST(Link, FirstRecordsAreNotHeldWhereTheAlarmCostsMoreThanAFrame) {
  Pair pair(1, {});
  Side& side = pair.sides[0];
  side.alarm_cost = 15 * ipc::microsecond;
  constexpr int bursts = 200;
  for (int burst = 0; burst < bursts; ++burst) {
    for (int count = 0; count < 2; ++count) EXPECT_TRUE(side.write(Side::inlined, 8));
    pair.poll_both();
    side.clock += 40 * ipc::microsecond;
  }
  EXPECT_EQ(pair.network().frames_taken(), 2 * bursts - 3);
  EXPECT_TRUE(pair.settle());
}

TEST(Link, WherePostsAreCheapOnlyAStreamOfShortRecordsIsHeld) {
  Pair pair(1, {.answers_fast = true});
  Bytes longest_frame = 0;
  pair.network().tamper = [&](Data& head) { longest_frame = std::max(longest_frame, std::ssize(head)); };
  const auto frames_of = [&](int records, Bytes size) {
    const int start = pair.network().frames_taken();
    for (int count = 0; count < records; ++count) EXPECT_TRUE(pair.sides[0].write(Side::inlined, size));
    pair.sides[0].poll();
    const int frames = pair.network().frames_taken() - start;
    pair.sides[1].write(Side::inlined, 0);
    for (int polls = 0; polls < 100; ++polls) pair.poll_both(0);
    return frames;
  };
  for (int burst = 0; burst < 30; ++burst) ASSERT_EQ(frames_of(6, 8), 6);
  EXPECT_EQ(frames_of(40, 3000), 40);
  EXPECT_EQ(pair.sides[0].alarm, 0);
  EXPECT_EQ(frames_of(64, 8), 32 + 2);
  EXPECT_EQ(frames_of(64, 8), 1 + 4);
  EXPECT_LT(frames_of(64, 1000), 16);
  EXPECT_LT(longest_frame, 8192);
  EXPECT_TRUE(pair.settle());
}

TEST(Link, KeepsItsOrderWherePostsAreCheap) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Faults faults = every_fault;
    faults.answers_fast = true;
    Pair pair(seed, faults);
    for (int count = 0; count < 400; ++count) {
      if (pair.random() % 100 == 0 || !pair.sides[0].write(Side::inlined, count % 7)) pair.poll_both();
    }
    pair.run(600, 100);
    ASSERT_TRUE(pair.settle()) << "seed " << seed;
  }
}

TEST(BlockPool, GivesEachSizeItsRoomAndReusesIt) {
  link::BlockPool pool;
  for (Bytes size = 1; size <= link::BlockPool::largest; size += 1 + size / 50) {
    link::Block block = pool.take(size);
    ASSERT_GE(block.size, size);
    ASSERT_LE(block.size, size <= 8192 || size >= 65536 ? std::max<Bytes>(2 * size - 1, 192) : 9 * size);
    std::fill_n(block.bytes.get(), block.size, std::byte{1});
    const std::byte* const address = block.bytes.get();
    pool.give_back(std::move(block));
    block = pool.take(size);
    ASSERT_EQ(block.bytes.get(), address);
    pool.give_back(std::move(block));
  }
}

TEST(BlockPool, KeepsNoMoreThanItsLimitAndMostlyTheSizeInUse) {
  link::BlockPool pool;
  for (Bytes size = 100; size <= link::BlockPool::largest; size *= 3) {
    std::vector<link::Block> blocks;
    for (Bytes taken = 0; taken < 2 * link::BlockPool::most_spare; taken += blocks.back().size) {
      blocks.push_back(pool.take(size));
    }
    for (link::Block& block : blocks) pool.give_back(std::move(block));
    EXPECT_LE(pool.spare_bytes(), link::BlockPool::most_spare);
    for (link::Block& block : blocks) block = pool.take(size);
    EXPECT_EQ(pool.spare_bytes(), 0);
    for (link::Block& block : blocks) pool.give_back(std::move(block));
  }
}

TEST(Link, AcknowledgementsRideOnReplies) {
  Pair pair(1, {});
  for (int turn = 0; turn < 5000; ++turn) {
    ASSERT_TRUE(pair.sides[turn % 2].write(Side::inlined, 1000));
    pair.poll_both();
  }
  EXPECT_EQ(pair.network().frames_taken(), 5000);
}

TEST(Link, ALoanThatHasLeftIsCopiedAndReturnedWithoutAnAcknowledgement) {
  Pair pair(1, {.copy = 100});
  Side& sender = pair.sides[0];
  ASSERT_TRUE(sender.write(Side::lent_or_copied, 50'000));
  EXPECT_EQ(sender.loans.size(), 1);
  EXPECT_EQ(sender.board.arm(), 0);
  sender.poll();
  EXPECT_TRUE(sender.loans.empty());
  for (int polls = 0; polls < 10; ++polls) pair.poll_both();
  EXPECT_EQ(pair.network().frames_taken(), 1);
  EXPECT_TRUE(pair.settle());
}

TEST(Link, AStreamOfLoansSharesAcknowledgementsAndAllComeBackUnasked) {
  for (int loans = 1; loans < 70; ++loans) {
    Pair pair(1, {});
    Side& sender = pair.sides[0];
    int asking = 0;
    pair.network().tamper = [&](Data& head) {
      link::Header header{};
      std::memcpy(&header, head.data(), sizeof header);
      asking += header.has(link::Header::urgent) ? 1 : 0;
    };
    for (int count = 0; count < loans; ++count) ASSERT_TRUE(sender.write(Side::lent, 10'000));
    for (int polls = 0; polls < 200; ++polls) pair.poll_both();
    EXPECT_TRUE(sender.loans.empty());
    EXPECT_LE(asking, std::min(loans, 5 + loans / 16));
    EXPECT_FALSE(sender.board.has_pending());
  }
}

TEST(Link, TheLastLoansOfAStreamAskOnlyOnceNothingMoreIsToCome) {
  Pair pair(1, {});
  Side& sender = pair.sides[0];
  sender.writes_on = true;
  for (int count = 0; count < 10; ++count) ASSERT_TRUE(sender.write(Side::lent, 10'000));
  for (int polls = 0; polls < 50; ++polls) pair.poll_both();
  EXPECT_FALSE(sender.loans.empty());
  sender.writes_on = false;
  for (int polls = 0; polls < 50; ++polls) pair.poll_both();
  EXPECT_TRUE(sender.loans.empty());
}

TEST(Link, ACopiedLoanIsSentAgainAfterABreak) {
  Pair pair(1, {.copy = 100, .cut_at = 0});
  ASSERT_TRUE(pair.sides[0].write(Side::lent_or_copied, 50'000));
  EXPECT_TRUE(pair.settle());
  EXPECT_GT(pair.sides[0].board.figures().frames_replayed, 0);
}

TEST(Link, ASenderStopsAtItsWindowAndHearsOfCongestion) {
  Pair pair(1, {});
  pair.sides[1].granted.congested = true;
  Bytes written = 0;
  while (pair.sides[0].write(Side::inlined, 1000)) written += 1000;
  EXPECT_GT(written, link::Grant::least_window / 2);
  EXPECT_LT(written, link::Grant::least_window + link::BlockPool::large);
  EXPECT_TRUE(pair.settle());
  EXPECT_TRUE(pair.sides[0].peer_congested);
}

TEST(Link, MoreFramesThanFitInFlightGetThroughOneWay) {
  Pair pair(1, {.reorder = 90});
  while (pair.sides[0].written.size() < 5 * link::frames_in_flight) {
    pair.clock += 50 * microsecond;
    if (!pair.sides[0].write(Side::inlined, 0)) pair.poll_both();
  }
  EXPECT_TRUE(pair.settle());
}

TEST(Link, GivesUpOnlyAfterItsPatienceAndSaysWhy) {
  Pair pair(1, {.cut = 100});
  const Nanoseconds start = pair.clock;
  ASSERT_TRUE(pair.sides[0].write(Side::lent, 100));
  while (pair.sides[0].failure.empty() && pair.clock < start + 2 * patience) pair.poll_both(ipc::millisecond);
  EXPECT_EQ(pair.sides[0].failure, "the wire was cut");
  EXPECT_GT(pair.clock, start + patience);
}

TEST(Link, BreaksThatAreHoursApartAreNotOneFailure) {
  Pair pair(1, {});
  for (int hour = 0; hour < 20; ++hour) {
    pair.network().faults.cut_at = pair.network().boundaries();
    ASSERT_TRUE(pair.sides[0].write(Side::inlined, 8));
    for (int step = 0; step < 50; ++step) pair.poll_both();
    pair.clock += 3600 * ipc::second;
  }
  EXPECT_TRUE(pair.settle());
}

TEST(Link, WhatIsSentToAPeerThatHasEndedIsDropped) {
  Pair pair(1, {.refuse = 100});
  Side& sender = pair.sides[0];
  ASSERT_TRUE(sender.write(Side::lent, 100));
  sender.board.end(sender.peer);
  EXPECT_TRUE(sender.loans.empty());
  ASSERT_TRUE(sender.write(Side::lent, 100));
  sender.poll();
  EXPECT_TRUE(sender.loans.empty());
  EXPECT_TRUE(sender.board.link(sender.peer).settle());
}

TEST(Link, AFrameThatIsCutShortIsSentAgain) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Pair pair(seed, {});
    pair.network().tamper = [&](Data& head) {
      if (pair.random() % 30 == 0) head.pop_back();
    };
    pair.run(200);
    ASSERT_TRUE(pair.settle()) << "seed " << seed;
  }
}

// A change that breaks no rule passes, so only the bounds are checked: by the receiver reading all that it is given.
TEST(Link, DamagedFramesStayWithinTheirBounds) {
  std::int64_t rejected = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Pair pair(seed, {.reorder = 20, .duplicate = 5});
    pair.network().tamper = [&](Data& head) {
      if (pair.random() % 10 == 0) head[pair.random() % head.size() % 64] ^= std::byte(1 << pair.random() % 8);
      if (pair.random() % 40 == 0) head.resize(1 + pair.random() % (2 * head.size()));
    };
    for (int step = 0; step < 300; ++step) {
      pair.sides[step % 2].write(step % 7 == 0 ? Side::copied : Side::inlined, 1 + step);
      pair.poll_both();
    }
    for (const Written& record : pair.sides[0].taken) ASSERT_LE(std::ssize(record.body), link::longest_body);
    rejected += pair.sides[0].board.figures().breaks;
  }
  EXPECT_GT(rejected, 400);
}

}  // namespace
}  // namespace weft::testing
