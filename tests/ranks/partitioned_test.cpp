// Each rank sends to the next and receives from the one before.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "tests/ranks/ranks.hpp"

namespace {

using namespace ranks;

int next_rank() { return (rank_in() + 1) % size_of(); }
int former_rank() { return (rank_in() + size_of() - 1) % size_of(); }

// Elements of `width` ints, which lie `stride` ints apart.
struct Shape {
  int partitions;
  int width;
  int stride;
};

class Pair {
 public:
  Pair(int ints, Shape out, Shape in, int tag = 0)
      : ints_(ints), out_(out), in_(in), sent_(ints * out.stride), received_(ints * in.stride) {
    MPI_Datatype type = type_of(out);
    MPI_Psend_init(sent_.data(), out.partitions, ints / out.partitions / out.width, type, next_rank(), tag,
                   MPI_COMM_WORLD, MPI_INFO_NULL, &send());
    MPI_Type_free(&type);
    type = type_of(in);
    MPI_Precv_init_c(received_.data(), in.partitions, ints / in.partitions / in.width, type, former_rank(), tag,
                     MPI_COMM_WORLD, MPI_INFO_NULL, &receive());
    MPI_Type_free(&type);
  }
  Pair(const Pair&) = delete;
  ~Pair() {
    for (MPI_Request& request : requests_) MPI_Request_free(&request);
  }

  MPI_Request& send() { return requests_[0]; }
  MPI_Request& receive() { return requests_[1]; }

  void start(int first_value) {
    first_value_ = first_value;
    std::ranges::fill(sent_, -2);
    std::ranges::fill(received_, -1);
    MPI_Startall(2, requests_.data());
  }

  void fill(int partition) {
    const int each = ints_ / out_.partitions;
    for (int index = partition * each; index < (partition + 1) * each; ++index) {
      sent_[static_cast<std::size_t>(index) * out_.stride] = first_value_ + index;
    }
  }
  void ready(int partition) {
    fill(partition);
    MPI_Pready(partition, send());
  }

  bool arrived(int partition) {
    int flag = 0;
    MPI_Parrived(receive(), partition, &flag);
    return flag != 0;
  }

  bool holds(int partition) const {
    const int each = ints_ / in_.partitions * in_.stride;
    for (int at = partition * each; at < (partition + 1) * each; ++at) {
      if (received_[at] != (at % in_.stride == 0 ? first_value_ + at / in_.stride : -1)) return false;
    }
    return true;
  }

  void finish() {
    std::array<MPI_Status, 2> statuses{};
    MPI_Waitall(2, requests_.data(), statuses.data());
    int count = -1;
    MPI_Get_count(&statuses[1], MPI_INT, &count);
    EXPECT_EQ(count, ints_);
    EXPECT_EQ(statuses[1].MPI_SOURCE, former_rank());
    for (int partition = 0; partition < in_.partitions; ++partition) ASSERT_TRUE(holds(partition)) << partition;
  }

 private:
  static MPI_Datatype type_of(Shape shape) {
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, shape.stride * MPI_Aint{sizeof(int)}, &spaced);
    MPI_Type_contiguous(shape.width, spaced, &type);
    MPI_Type_free(&spaced);
    MPI_Type_commit(&type);
    return type;
  }

  int ints_;
  Shape out_;
  Shape in_;
  std::vector<int> sent_;
  std::vector<int> received_;
  std::array<MPI_Request, 2> requests_{};
  int first_value_ = 0;
};

TEST(Partitioned, AnEmptyPartitionDoesNotArriveBeforeItIsSent) {
  Pair pair(0, {2, 1, 1}, {2, 1, 1});
  pair.start(0);
  EXPECT_FALSE(pair.arrived(0));
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Pready_range(0, 1, pair.send());
  while (!pair.arrived(0)) {
  }
  pair.finish();
}

TEST(Partitioned, AnyShapesAndAnyOrderGiveTheSameBuffer) {
  std::mt19937 random(5);
  const auto pick = [&](std::vector<int> choices) { return choices[random() % choices.size()]; };
  for (int trial = 0; trial < 40; ++trial) {
    const int ints = 2520 * pick({0, 1, 1, 10, 60});
    const Shape out{pick({1, 3, 8, 360}), pick({1, 7}), pick({1, 1, 2})};
    const Shape in{pick({1, 5, 24, 360}), pick({1, 7}), pick({1, 1, 3})};
    Pair pair(ints, out, in);
    std::vector<int> order(out.partitions);
    std::iota(order.begin(), order.end(), 0);
    for (int round = 0; round < 3; ++round) {
      if (round == 1) std::ranges::reverse(order);
      if (round == 2) std::ranges::shuffle(order, random);
      pair.start(trial + round);
      for (const int partition : order) {
        pair.ready(partition);
        const int looked_at = static_cast<int>(random() % in.partitions);
        EXPECT_TRUE(random() % 16 != 0 || !pair.arrived(looked_at) || pair.holds(looked_at));
      }
      pair.finish();
    }
  }
}

TEST(Partitioned, LongPiecesMayEndWithinTheReceiversElements) {
  Pair pair(7 * 4 * 1000, {7, 1, 1}, {4, 7, 2});
  pair.start(1);
  for (const int partition : {1, 3, 5, 0, 2, 4, 6}) pair.ready(partition);
  pair.finish();
}

TEST(Partitioned, APartitionArrivesWhileTheOthersAreNotReady) {
  for (const int each : {1, 1000, 100'000}) {
    Pair pair(4 * each, {4, 1, 1}, {2, 1, 1});
    pair.start(each);
    pair.ready(3);
    pair.ready(2);
    while (!pair.arrived(1)) {
    }
    EXPECT_TRUE(pair.holds(1));
    EXPECT_FALSE(pair.arrived(0));
    MPI_Barrier(MPI_COMM_WORLD);
    pair.fill(0);
    pair.fill(1);
    if (each == 1) MPI_Pready_range(0, 1, pair.send());
    if (each > 1) MPI_Pready_list(2, std::array{1, 0}.data(), pair.send());
    pair.finish();
    EXPECT_TRUE(pair.arrived(0));
  }
}

// Rank 0 makes all of its starts before the next rank has made one.
TEST(Partitioned, StartsThatLeaveWholeAndInPiecesMayFollowEachOtherInAnyOrder) {
  constexpr std::array whole{true, true, false, true, false, false, true, true, true, false};
  for (const int each : {1, 700}) {
    std::vector<int> out(4 * each);
    std::vector<int> in(out.size());
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Psend_init(out.data(), 4, each, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in.data(), 2, 2 * each, MPI_INT, former_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
    const auto send_all = [&] {
      for (int round = 0; round < std::ssize(whole); ++round) {
        std::iota(out.begin(), out.end(), round);
        MPI_Start(&send);
        int done = 0;
        if (whole[round]) {
          MPI_Pready_list(4, std::array{2, 0, 3, 1}.data(), send);
        } else {
          MPI_Pready(3, send);
          MPI_Test(&send, &done, MPI_STATUS_IGNORE);
          MPI_Pready_range(0, 2, send);
        }
        MPI_Wait(&send, MPI_STATUS_IGNORE);
      }
    };
    if (rank_in() == 0) send_all();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in() != 0) send_all();
    std::vector<int> expected(in.size());
    for (int round = 0; round < std::ssize(whole); ++round) {
      MPI_Start(&receive);
      MPI_Wait(&receive, MPI_STATUS_IGNORE);
      std::iota(expected.begin(), expected.end(), round);
      EXPECT_EQ(in, expected) << "round " << round;
    }
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
  }
}

TEST(Partitioned, ThreadsMarkPartitionsWhileAnotherWaits) {
  constexpr int partitions = 4000;
  std::array<std::thread, 4> threads;
  Pair pair(partitions * 3, {partitions, 1, 1}, {100, 1, 1});
  for (int round = 0; round < 5; ++round) {
    pair.start(round);
    for (int first = 0; std::thread & thread : threads) {
      thread = std::thread([&, own = first++] {
        for (int partition = own; partition < partitions; partition += threads.size()) pair.ready(partition);
      });
    }
    pair.finish();
    for (std::thread& thread : threads) thread.join();
  }
}

TEST(Partitioned, RequestsPairInTheOrderOfTheirInitsAndApartFromOtherMessages) {
  int other = 0;
  MPI_Request wild = MPI_REQUEST_NULL;
  MPI_Irecv(&other, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wild);
  {
    const Pair unused(1, {1, 1, 1}, {1, 1, 1});
  }
  Pair first(2, {1, 1, 1}, {1, 1, 1});
  Pair second(2, {1, 1, 1}, {2, 1, 1});
  second.start(20);
  second.ready(0);
  first.start(10);
  first.ready(0);
  first.finish();
  second.finish();
  const int value = 7;
  MPI_Send(&value, 1, MPI_INT, next_rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&wild, MPI_STATUS_IGNORE);
  EXPECT_EQ(other, 7);
}

TEST(Partitioned, NoPartitionsAndNoPeerCompleteByThemselves) {
  std::array<MPI_Request, 4> requests{};
  int value = 0;
  MPI_Psend_init(nullptr, 0, 5, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests.data());
  MPI_Precv_init(nullptr, 0, 5, MPI_INT, former_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  MPI_Psend_init(&value, 1, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[2]);
  MPI_Precv_init(&value, 1, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[3]);
  MPI_Startall(4, requests.data());
  MPI_Pready(0, requests[2]);
  std::array<MPI_Status, 4> statuses{};
  MPI_Waitall(4, requests.data(), statuses.data());
  EXPECT_EQ(statuses[3].MPI_SOURCE, MPI_PROC_NULL);
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST(Partitioned, MistakesAreRefused) {
  const ErrorsReturn errors_return;
  std::vector<int> sent(2000, 1);
  std::vector<int> received(2000, 0);
  MPI_Request send = MPI_REQUEST_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;
  int flag = 0;
  EXPECT_EQ(MPI_Precv_init(&flag, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &send),
            MPI_ERR_RANK);
  EXPECT_EQ(MPI_Psend_init(nullptr, 1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &send), MPI_ERR_BUFFER);
  MPI_Psend_init(sent.data(), 2, 1000, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &send);
  MPI_Precv_init(received.data(), 1, 1999, MPI_INT, former_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
  EXPECT_EQ(MPI_Pready(0, send), MPI_ERR_REQUEST);
  MPI_Start(&send);
  MPI_Start(&receive);
  EXPECT_EQ(MPI_Pready(0, receive), MPI_ERR_REQUEST);
  EXPECT_EQ(MPI_Parrived(send, 0, &flag), MPI_ERR_REQUEST);
  EXPECT_EQ(MPI_Parrived(receive, 1, &flag), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Pready(2, send), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Pready(0, send), MPI_SUCCESS);
  EXPECT_EQ(MPI_Pready(0, send), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Pready(1, send), MPI_SUCCESS);
  EXPECT_EQ(MPI_Wait(&receive, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
  MPI_Wait(&send, MPI_STATUS_IGNORE);
  EXPECT_EQ(std::ranges::count(received, 1), 1999);
  // The second of these leaves whole.
  for (const int value : {2, 3}) {
    std::ranges::fill(sent, value);
    MPI_Start(&send);
    MPI_Start(&receive);
    MPI_Pready_range(0, 1, send);
    EXPECT_EQ(MPI_Wait(&receive, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    EXPECT_EQ(std::ranges::count(received, value), 1999);
  }
  MPI_Request_free(&send);
  MPI_Request_free(&receive);
}

}  // namespace
