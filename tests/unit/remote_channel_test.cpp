// Gives a channel records that no kernel would send, and checks that they stay out of the program's memory.
#include "kernel/messaging/remote_channel.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <random>

#include "kernel/messaging/progress.hpp"
#include "kernel/messaging/remote_lane.hpp"

namespace weft {
namespace {

constexpr Bytes guard = 1 << 16;
constexpr std::byte untouched{0x55};

// Rank 0 of a job whose other ranks are all elsewhere. With no transport, what it sends stays in its links.
struct LoneRank {
  LoneRank() {
    EXPECT_TRUE(node.open(job));
    lane = std::make_unique<Lane>(node, 0);
  }

  static constexpr weft_node_block one_each{0, 1000, 0, 1000, 1, 1000};
  static constexpr Rank first{0};
  Job job{.self = {static_cast<JobId>(getpid()), Rank{0}},
          .size = 1000,
          .distribution = Distribution({&one_each, 1}),
          .local_ranks = {&first, 1},
          .local_size = 1,
          .node_segment = memfd_create("node", MFD_CLOEXEC),
          .agent_socket = -1};
  Node node;
  std::unique_ptr<Lane> lane;
  int peers_used = 0;
};

class Remote : public testing::Test {
 protected:
  static LoneRank& rank() {
    static auto& rank = *new LoneRank;
    return rank;
  }

  void SetUp() override { meet_next_peer(); }
  void meet_next_peer() {
    peer = Rank{++rank().peers_used};
    channel = &lane.remote->channel(lane.node.local_rank(peer));
    buffers.clear();
  }

  Envelope envelope(int tag = 0) const { return {Context{0}, peer, Tag{tag}}; }
  Buffer guarded(Bytes size) { return {buffers.emplace_back(size + 2 * guard, untouched).data() + guard, size}; }
  bool guards_hold() const {
    const auto whole = [](const auto& start) { return std::count(start, start + guard, untouched) == guard; };
    return std::ranges::all_of(buffers,
                               [&](const auto& bytes) { return whole(bytes.begin()) && whole(bytes.rbegin()); });
  }

  // Delivers it as a link would.
  template <class Frame>
  bool take(FrameKind kind, const Frame& frame, Bytes payload_size = 0) {
    link::Record record{label_of(kind), std::as_bytes(std::span(&frame, 1)), payload.data(), payload_size,
                        payload_size > link::longest_lone_inline_payload};
    link::Receiver& receiver = *channel;
    if (std::byte* place = record.bulk ? receiver.place(record) : nullptr) {
      std::copy_n(std::exchange(record.payload, nullptr), payload_size, place);
    }
    return receiver.take(record);
  }

  Lane& lane = *rank().lane;
  Rank peer{};
  RemoteChannel* channel = nullptr;
  std::deque<std::vector<std::byte>> buffers;
  std::vector<std::byte> payload = std::vector(link::longest_payload, std::byte{1});
};

TEST_F(Remote, DataMustBeTheNextOfTheOldestAcceptedOffer) {
  Request& receive = lane.receive(guarded(20'000), envelope());
  EXPECT_FALSE(take(FrameKind::data, DataFrame{0, 10'000, receive.handle}, 10'000));
  EXPECT_FALSE(take(FrameKind::data, DataFrame{0, 10'000, Handle::none}, 10'000));
  ASSERT_TRUE(take(FrameKind::offer, OpeningFrame{envelope(), 20'000, 0, Handle{9999}, no_claim, false}));
  EXPECT_FALSE(take(FrameKind::data, DataFrame{-10'000, 10'000, receive.handle}, 10'000));
  EXPECT_FALSE(take(FrameKind::data, DataFrame{0, 30'000, receive.handle}, 30'000));
  EXPECT_FALSE(take(FrameKind::data, DataFrame{0, 10'000, receive.handle}, 30'000));
  EXPECT_TRUE(take(FrameKind::data, DataFrame{0, 20'000, receive.handle}, 20'000));
  EXPECT_TRUE(receive.done());
  EXPECT_FALSE(take(FrameKind::data, DataFrame{0, 20'000, receive.handle}, 20'000));
  EXPECT_TRUE(guards_hold());
}

TEST_F(Remote, AnAcceptCannotAskForMoreThanWasOfferedNorForADirectCopy) {
  const Request& send = *lane.send(guarded(100'000), {rank().job.self.job, peer}, envelope());
  const Handle receiver{9999};
  EXPECT_FALSE(take(FrameKind::accept, AcceptFrame{100'001, 0, send.handle, receiver, no_claim}));
  EXPECT_FALSE(take(FrameKind::accept, AcceptFrame{100, 4096, send.handle, receiver, no_claim}));
  EXPECT_FALSE(take(FrameKind::accept, AcceptFrame{100, 0, send.handle, receiver, 3}));
  EXPECT_FALSE(take(FrameKind::accept, AcceptFrame{100, 0, Handle{0x7fabcdef}, receiver, no_claim}));
  EXPECT_TRUE(take(FrameKind::accept, AcceptFrame{100, 0, send.handle, receiver, no_claim}));
  EXPECT_FALSE(take(FrameKind::accept, AcceptFrame{100, 0, send.handle, receiver, no_claim}));
  progress(lane, Driver::program);
  EXPECT_TRUE(send.done());
}

TEST_F(Remote, RandomRecordsWriteNothingOutsideTheirReceives) {
  std::mt19937_64 random(1);
  const auto pick = [&](const auto& values) { return values[random() % std::size(values)]; };
  const std::vector<Bytes> sizes{0, 0, 0, 100, 100, 9000, 9000, 18'000, 70'000, -1, -9000, Bytes{1} << 62};
  std::array<int, 256> taken{};
  for (int round = 0; round < 300; ++round, meet_next_peer()) {
    std::vector<Handle> handles{Handle::none, Handle::none, static_cast<Handle>(random())};
    for (const Bytes size : {50, 9000, 18'000}) handles.push_back(lane.receive(guarded(size), envelope()).handle);
    handles.push_back(lane.send(guarded(70'000), {rank().job.self.job, peer}, envelope())->handle);
    for (int step = 0; step < 1000; ++step) {
      const auto kind = static_cast<FrameKind>(label_of(FrameKind::whole) + random() % 17);
      const Bytes length = pick(sizes);
      const Bytes carried = std::clamp<Bytes>(random() % 2 == 0 ? length : pick(sizes), 0, link::longest_payload);
      const auto claim = static_cast<ClaimIndex>(random() % 8 == 0 ? random() : no_claim);
      const Envelope named = envelope(random() % 8 == 0 ? MPI_ANY_TAG : static_cast<int>(random() % 2));
      taken[label_of(kind)] +=
          take(kind, named, carried) ||
          take(kind, OpeningFrame{named, length, random(), pick(handles), claim, false}, carried) ||
          take(kind, DataFrame{pick(sizes), length, pick(handles)}, carried) ||
          take(kind, AcceptFrame{length, 0, pick(handles), pick(handles), claim}) ||
          take(kind, ReplyFrame{pick(handles)});
      if (step % 16 == 0) progress(lane, Driver::program);
    }
    ASSERT_TRUE(guards_hold()) << "round " << round;
    lane.remote->end(peer);
    while (progress(lane, Driver::program)) {
    }
  }
  using enum FrameKind;
  for (const FrameKind kind : {whole, first, offer, data, accept, receipt, cancel}) EXPECT_GT(taken[label_of(kind)], 0);
  for (const FrameKind kind : {written, finished, ring_opened, ring_closed}) EXPECT_EQ(taken[label_of(kind)], 0);
}

}  // namespace
}  // namespace weft
