// Bursts of short messages, which take the shortcuts once a ring is in use, must behave as lone ones do.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "tests/ranks/ranks.hpp"

namespace {

using ranks::class_of;

class Bursts : public testing::Test {
 protected:
  // Enough messages to earn a ring.
  void SetUp() override {
    for (int turn = 0; turn < 100; ++turn) {
      int word = 0;
      MPI_Sendrecv_replace(&word, 1, MPI_INT, next, 0, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Send(&word, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
      MPI_Recv(&word, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }

  const ranks::ErrorsReturn errors_return;
  const int next = (ranks::rank_in() + 1) % ranks::size_of();
  const int previous = (ranks::rank_in() + ranks::size_of() - 1) % ranks::size_of();
};

TEST_F(Bursts, BadArgumentsAreStillRefused) {
  int word = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1, MPI_INT, &uncommitted);
  const auto expect_both = [&](int expected, int count, MPI_Datatype type, int peer, int tag) {
    EXPECT_EQ(class_of(MPI_Send(&word, count, type, peer, tag, MPI_COMM_WORLD)), expected);
    EXPECT_EQ(class_of(MPI_Irecv(&word, count, type, peer, tag, MPI_COMM_WORLD, &request)), expected);
  };
  expect_both(MPI_ERR_COUNT, -1, MPI_INT, next, 0);
  expect_both(MPI_ERR_TYPE, 1, uncommitted, next, 0);
  expect_both(MPI_ERR_TYPE, 1, MPI_DATATYPE_NULL, next, 0);
  expect_both(MPI_ERR_RANK, 1, MPI_INT, next + 64, 0);
  expect_both(MPI_ERR_RANK, 1, MPI_INT, next - 64, 0);
  expect_both(MPI_ERR_TAG, 1, MPI_INT, next, -7);
  EXPECT_EQ(class_of(MPI_Send(&word, 1, MPI_INT, next, MPI_ANY_TAG, MPI_COMM_WORLD)), MPI_ERR_TAG);
  EXPECT_EQ(class_of(MPI_Send(nullptr, 1, MPI_INT, next, 0, MPI_COMM_WORLD)), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(MPI_Isend(&word, 1, MPI_INT, next, 0, MPI_COMM_WORLD, nullptr)), MPI_ERR_ARG);
  EXPECT_EQ(class_of(MPI_Send_c(&word, MPI_Count{1} << 62, MPI_INT, next, 0, MPI_COMM_WORLD)), MPI_ERR_COUNT);
  MPI_Type_free(&uncommitted);
}

TEST_F(Bursts, ShortMessagesOfATypeWithGapsLeaveTheGapsAlone) {
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  int word = 0;
  MPI_Request refused = MPI_REQUEST_NULL;
  EXPECT_EQ(class_of(MPI_Send(&word, 1, spaced, next, 0, MPI_COMM_WORLD)), MPI_ERR_TYPE);
  MPI_Type_commit(&spaced);
  EXPECT_EQ(class_of(MPI_Send(&word, -1, spaced, next, 0, MPI_COMM_WORLD)), MPI_ERR_COUNT);
  EXPECT_EQ(class_of(MPI_Send(&word, 1, spaced, next, -7, MPI_COMM_WORLD)), MPI_ERR_TAG);
  EXPECT_EQ(class_of(MPI_Send(&word, 1, spaced, next + 64, 0, MPI_COMM_WORLD)), MPI_ERR_RANK);
  EXPECT_EQ(class_of(MPI_Irecv(nullptr, 1, spaced, previous, 0, MPI_COMM_WORLD, &refused)), MPI_ERR_BUFFER);
  for (const int count : {0, 1, 2, 10, 11, 255, 256}) {
    std::vector<int> out(2 * count + 1);
    std::iota(out.begin(), out.end(), count);
    std::vector<int> expected(out.size(), -1);
    for (int at = 0; at < 2 * count; at += 2) expected[at] = out[at];
    MPI_Request persistent = MPI_REQUEST_NULL;
    MPI_Send_init(out.data(), count, spaced, next, 1, MPI_COMM_WORLD, &persistent);
    for (int way = 0; way < 4; ++way) {
      way % 2 == 0 ? MPI_Send(out.data(), count, spaced, next, 1, MPI_COMM_WORLD) : MPI_Start(&persistent);
      if (way >= 2) MPI_Probe(previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      std::vector<int> in(out.size(), -1);
      MPI_Request receive = MPI_REQUEST_NULL;
      MPI_Irecv(in.data(), count, spaced, previous, 1, MPI_COMM_WORLD, &receive);
      MPI_Wait(&receive, MPI_STATUS_IGNORE);
      MPI_Wait(&persistent, MPI_STATUS_IGNORE);
      EXPECT_EQ(in, expected) << count << " ints, way " << way;
    }
    MPI_Request_free(&persistent);
  }
  MPI_Type_free(&spaced);
}

// A receiver that has caught up waits for a batch. One that never comes must not hold back what has.
TEST_F(Bursts, AStreamOfBlockingReceivesKeepsItsOrderWhereverItEnds) {
  const bool sends = ranks::rank_in() % 2 == 0;
  if (sends && next == 0) return;
  const int peer = sends ? next : previous;
  for (const int words : {2, 24, 64}) {
    for (int count = 60; count < 200; count += 7) {
      std::vector<int> message(words);
      for (int at = 0; at < count; ++at) {
        if (sends) {
          std::iota(message.begin(), message.end(), at);
          MPI_Send(message.data(), words, MPI_INT, peer, at, MPI_COMM_WORLD);
          continue;
        }
        MPI_Status status;
        MPI_Recv(message.data(), words, MPI_INT, peer, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        EXPECT_EQ(status.MPI_TAG, at);
        EXPECT_EQ(message.back(), at + words - 1);
      }
      sends ? MPI_Recv(nullptr, 0, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
            : MPI_Send(nullptr, 0, MPI_INT, peer, 0, MPI_COMM_WORLD);
    }
  }
}

// Programs count on a receive with the probe's own wildcards getting the probed message.
TEST_F(Bursts, AProbedMessageIsTheOneThatIsProbedAndReceivedNext) {
  constexpr int count = 400;
  const auto length_of = [](int sender, int turn) {
    return 1 + (sender * 7 + turn * 13) % (turn % 16 == 0 ? 9000 : 50);
  };
  MPI_Barrier(MPI_COMM_WORLD);
  for (int turn = 0; turn < count && ranks::rank_in() != 0; ++turn) {
    const std::vector<int> out(length_of(ranks::rank_in(), turn), turn);
    MPI_Send(out.data(), static_cast<int>(out.size()), MPI_INT, 0, turn, MPI_COMM_WORLD);
  }
  std::mt19937 random(1);
  std::vector<int> turns(ranks::size_of());
  for (int left = count * (ranks::size_of() - 1); left > 0 && ranks::rank_in() == 0; --left) {
    MPI_Status probed;
    MPI_Status later;
    int found = 0;
    int length = 0;
    if (random() % 2 == 0) MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &probed), found = 1;
    while (found == 0) MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &probed);
    const int turn = turns[probed.MPI_SOURCE]++;
    MPI_Get_count(&probed, MPI_INT, &length);
    EXPECT_EQ(probed.MPI_TAG, turn);
    EXPECT_EQ(length, length_of(probed.MPI_SOURCE, turn));
    if (random() % 16 == 0) std::this_thread::yield();
    if (random() % 8 == 0) {
      MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &later);
      EXPECT_EQ(later.MPI_SOURCE, probed.MPI_SOURCE);
    }
    std::vector<int> in(length);
    const int source = random() % 2 == 0 ? MPI_ANY_SOURCE : probed.MPI_SOURCE;
    EXPECT_EQ(MPI_Recv(in.data(), length, MPI_INT, source, MPI_ANY_TAG, MPI_COMM_WORLD, &later), MPI_SUCCESS);
    EXPECT_EQ(later.MPI_SOURCE, probed.MPI_SOURCE);
    EXPECT_EQ(in, std::vector<int>(length, turn));
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_F(Bursts, ARequestFollowsItsOwnTypeWhateverItsLastUseHad) {
  for (int turn = 0; turn < 200; ++turn) {
    const int stride = 1 + turn / 2 % 5;
    const int count = turn % 7 == 0 ? 2000 : 3;
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_vector(count, 1, stride, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);
    std::vector<int> out(count);
    std::iota(out.begin(), out.end(), turn);
    std::vector<int> expected(static_cast<std::size_t>(count) * stride, -1);
    std::vector<int> in = expected;
    for (std::size_t at = 0; at < out.size(); ++at) expected[at * stride] = out[at];
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in.data(), 1, spaced, previous, 0, MPI_COMM_WORLD, &request);
    MPI_Type_free(&spaced);
    MPI_Send(out.data(), count, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(in, expected) << "turn " << turn;
  }
}

// Between nodes, the way that these take depends on what was sent just before, and on whether a receive is posted.
TEST_F(Bursts, LongerMessagesArriveWhole) {
  constexpr int count = 10;
  constexpr std::array borders{8 << 10, 24 << 10, 64 << 10, 256 << 10};
  for (int seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    std::array<std::vector<char>, count> out;
    std::array<std::vector<char>, count> in;
    for (int at = 0; at < count; ++at) {
      out[at].assign(borders[random() % (1 + seed / 2 % borders.size())] + random() % 2, static_cast<char>(random()));
      in[at].resize(out[at].size());
    }
    std::array<MPI_Request, 2 * std::size_t{count}> requests{};
    for (int step = 0; step < 2 * count; ++step) {
      const int at = step % count;
      const auto length = static_cast<int>(out[at].size());
      if (step / count == seed % 2) {
        MPI_Isend(out[at].data(), length, MPI_CHAR, next, 0, MPI_COMM_WORLD, &requests[step]);
      } else {
        MPI_Irecv(in[at].data(), length, MPI_CHAR, previous, 0, MPI_COMM_WORLD, &requests[step]);
      }
    }
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_TRUE(in == out) << "seed " << seed;
  }
}

TEST_F(Bursts, EveryStatusTellsOfItsOwnMessage) {
  constexpr int count = 60;
  constexpr int longest = 20;
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    const int truncated = seed % 3 == 0 ? static_cast<int>(random() % count) : -1;
    const bool sends_first = seed % 2 == 0;
    std::array<int, count> lengths{};
    for (int& length : lengths) length = 2 + static_cast<int>(random() % (seed % 4 < 2 ? 1 : longest - 1));
    const auto send_all = [&] {
      for (int at = 0; at < count; ++at) {
        const std::vector<int> out(lengths[at], seed + at);
        MPI_Send(out.data(), lengths[at], MPI_INT, next, at, MPI_COMM_WORLD);
      }
    };
    if (sends_first) send_all();
    MPI_Barrier(MPI_COMM_WORLD);

    std::array<std::array<int, longest>, count> in{};
    std::array<MPI_Request, count> requests{};
    std::array<bool, count> persistent{};
    for (int at = 0; at < count; ++at) {
      const int source = random() % 5 == 0 ? MPI_ANY_SOURCE : previous;
      const int tag = random() % 5 == 0 ? MPI_ANY_TAG : at;
      persistent[at] = random() % 4 == 0;
      (persistent[at] ? MPI_Recv_init : MPI_Irecv)(in[at].data(), at == truncated ? 1 : longest, MPI_INT, source, tag,
                                                   MPI_COMM_WORLD, &requests[at]);
      if (persistent[at]) MPI_Start(&requests[at]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (!sends_first) send_all();

    std::array<MPI_Status, count> statuses{};
    for (MPI_Status& status : statuses) status.MPI_ERROR = -1;
    EXPECT_EQ(MPI_Waitall(count, requests.data(), statuses.data()) == MPI_SUCCESS, truncated < 0);
    for (int at = 0; at < count; ++at) {
      const int length = at == truncated ? 1 : lengths[at];
      std::array<int, longest> expected{};
      std::fill_n(expected.begin(), length, seed + at);
      EXPECT_EQ(in[at], expected);
      int received = 0;
      MPI_Get_count(&statuses[at], MPI_INT, &received);
      EXPECT_EQ(received, length);
      EXPECT_EQ(statuses[at].MPI_SOURCE, previous);
      EXPECT_EQ(statuses[at].MPI_TAG, at);
      if (truncated >= 0) {
        EXPECT_EQ(class_of(statuses[at].MPI_ERROR), at == truncated ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
      }
      EXPECT_EQ(requests[at] != MPI_REQUEST_NULL, persistent[at]);
      if (persistent[at]) MPI_Request_free(&requests[at]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

}  // namespace
