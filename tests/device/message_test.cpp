// Point-to-point messages from and to a device, in every protocol. Each rank sends to the next.
#include <list>
#include <random>
#include <thread>

#include "tests/device/devices.hpp"

namespace devices {
namespace {

using ranks::block;
using ranks::spaced;

// In ints: empty, in a slot, in one frame, in fragments, over a pinned buffer, and offered.
constexpr std::array counts{0, 2, 700, 2048, 20'000, 65'537, 150'001};
constexpr int long_count = 150'001;
constexpr std::int64_t long_size = long_count * sizeof(int);

class Messages : public testing::Test {
 protected:
  ~Messages() override { EXPECT_TRUE(the_gpu().is_undisturbed()); }

  Ints own(int count) const { return block(rank, next, count); }
  Ints expected(int count) const { return block(previous, rank, count); }

  // The receive is posted before the message leaves.
  void pass(const void* from, MPI_Datatype from_type, void* to, MPI_Datatype to_type, int count) const {
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Irecv(to, count, to_type, previous, 0, MPI_COMM_WORLD, &receive);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(from, count, from_type, next, 0, MPI_COMM_WORLD);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  void pass(const void* from, void* to, int count = long_count) const { pass(from, MPI_INT, to, MPI_INT, count); }

  const int rank = ranks::rank_in();
  const int size = ranks::size_of();
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  const ranks::Type spaced_int = ranks::spaced_int();
};

TEST_F(Messages, GoBetweenAnyPlacesAndLayoutsExpectedOrNot) {
  std::mt19937 alike(1);
  std::mt19937 random(rank);
  for (int round = 0; round < 126; ++round) {
    const int count = counts[round % counts.size()];
    const bool expects = alike() % 2 == 0;
    const bool from_gaps = random() % 3 == 0;
    const bool to_gaps = random() % 3 == 0;
    const auto send = random() % 3 == 0 ? MPI_Issend : MPI_Isend;
    const Array from(from_gaps ? spaced(own(count)) : own(count), places[random() % places.size()]);
    const Array to(unset(to_gaps ? 2 * count : count), places[random() % places.size()]);
    std::array<MPI_Request, 2> requests{};
    const auto receive = [&] {
      MPI_Irecv(to, count, to_gaps ? spaced_int : MPI_INT, previous, 0, MPI_COMM_WORLD, requests.data());
    };
    if (expects) receive();
    MPI_Barrier(MPI_COMM_WORLD);
    send(from, count, from_gaps ? spaced_int : MPI_INT, next, 0, MPI_COMM_WORLD, &requests[1]);
    if (!expects) {
      MPI_Probe(previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      receive();
    }
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_HOLDS(to, to_gaps ? spaced(expected(count)) : expected(count)) << "round " << round;
  }
}

TEST_F(Messages, PinnedMemoryIsTheHosts) {
  auto* const pinned = static_cast<int*>(the_gpu().allocate_pinned(1 << 20));
  pass(Array(own(long_count)), pinned);
  EXPECT_TRUE(Ints(pinned, pinned + long_count) == expected(long_count));
}

TEST_F(Messages, ManyAreUnderWayAtOnce) {
  constexpr int many = 24;
  constexpr int count = 20'000;
  const Array from(own(many * count));
  const Array to(unset(2 * many * count), Flavour::pooled);
  std::vector<MPI_Request> requests(2 * many);
  for (int index = 0; index < many; ++index) {
    MPI_Isend(from + index * count, count, MPI_INT, next, index, MPI_COMM_WORLD, &requests[index]);
  }
  for (int index = many; index-- > 0;) {
    MPI_Irecv(to + 2 * index * count, count, spaced_int, previous, index, MPI_COMM_WORLD, &requests[many + index]);
  }
  MPI_Waitall(2 * many, requests.data(), MPI_STATUSES_IGNORE);
  EXPECT_HOLDS(to, spaced(expected(many * count)));
}

TEST_F(Messages, ThoseLongerThanAnySpareRoomGoInRoundsWhileOthersWaitForIt) {
  NEEDS(size == 2 && on_one_node());
  constexpr int most = (33 << 20) / sizeof(int);
  const Ints values = block(0, 0, most);
  const Ints start(values.begin(), values.begin() + long_count);
  std::list<Array<int>> buffers;
  std::vector<MPI_Request> requests;
  for (const Ints* message : {&values, &values, &start}) {
    const auto count = static_cast<int>(message->size());
    int* const data = buffers.emplace_back(rank == 0 ? *message : Ints(count), Flavour::pooled);
    if (rank == 0) MPI_Isend(data, count, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests.emplace_back());
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (const Array<int>& buffer : buffers) {
    if (rank == 1) MPI_Irecv(buffer, most, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests.emplace_back());
  }
  MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
  for (const Array<int>& buffer : buffers) EXPECT_HOLDS(buffer, &buffer == &buffers.back() ? start : values);
}

TEST_F(Messages, ATruncatedOrShortOneTouchesOnlyWhatFits) {
  const ranks::ErrorsReturn errors_return;
  for (const int count : counts) {
    for (const int room : {0, count / 2, count + 3}) {
      const Array from(own(count));
      const Array to(unset(count + 4));
      const int error = MPI_Sendrecv(from, count, MPI_INT, next, 0, to, room, MPI_INT, previous, 0, MPI_COMM_WORLD,
                                     MPI_STATUS_IGNORE);
      EXPECT_EQ(ranks::class_of(error), room < count ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
      Ints wanted = expected(std::min(room, count));
      wanted.resize(count + 4, -1);
      EXPECT_HOLDS(to, wanted) << count << " into " << room;
    }
  }
}

TEST_F(Messages, BlockingSendsOfMiddlingSizeNeedNoReceive) {
  const Array data(own(20'000));
  MPI_Send(data, 20'000, MPI_INT, next, 0, MPI_COMM_WORLD);
  MPI_Recv(data, 20'000, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT_HOLDS(data, expected(20'000));
}

TEST_F(Messages, BufferedReplacingAndMatchedOnesWork) {
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  for (const int count : counts) {
    Array data(spaced(own(count)));
    MPI_Bsend(data, count, spaced_int, next, 0, MPI_COMM_WORLD);
    data.set(unset(2 * count));
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Mprobe(previous, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data, count, spaced_int, &message, MPI_STATUS_IGNORE);
    EXPECT_HOLDS(data, spaced(expected(count)));
    MPI_Sendrecv_replace(data, count, spaced_int, previous, 1, next, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_HOLDS(data, spaced(own(count)));
  }
  void* buffer = nullptr;
  int bytes = 0;
  MPI_Buffer_detach(&buffer, &bytes);
}

TEST_F(Messages, PersistentAndPartitionedOnesTakeTheDataOfEachStart) {
  for (const int each : {1, 5'000}) {
    for (const bool partitioned : {false, true}) {
      Array from(unset(8 * each));
      const Array to(unset(16 * each));
      std::array<MPI_Request, 2> requests{};
      if (partitioned) {
        MPI_Precv_init(to, 4, 2 * each, spaced_int, previous, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests.data());
        MPI_Psend_init(from, 8, each, MPI_INT, next, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
      } else {
        MPI_Recv_init(to, 8 * each, spaced_int, previous, 0, MPI_COMM_WORLD, requests.data());
        MPI_Send_init(from, 8 * each, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[1]);
      }
      for (int start = 0; start < 3; ++start) {
        from.set(block(rank, start, 8 * each));
        MPI_Startall(2, requests.data());
        for (int partition = 8; partitioned && partition-- > 0;) MPI_Pready(partition, requests[1]);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        EXPECT_HOLDS(to, spaced(block(previous, start, 8 * each)));
      }
      for (MPI_Request& request : requests) MPI_Request_free(&request);
    }
  }
}

TEST_F(Messages, AnOfferCanBeCancelled) {
  const Array data(own(long_count));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  int cancelled = 0;
  MPI_Issend(data, long_count, MPI_INT, next, 7, MPI_COMM_WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT_EQ(cancelled, 1);
}

TEST_F(Messages, ThreadsSendAtOnce) {
  std::array<MPI_Comm, 3> communicators{};
  for (MPI_Comm& comm : communicators) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  const Array from(spaced(own(20'000)));
  const auto talk = [&](MPI_Comm comm) {
    const Array to(unset(20'000));
    for (const int count : {20'000, 3, 20'000, 20'000}) {
      MPI_Sendrecv(from, count, spaced_int, next, 0, to, count, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
    }
    EXPECT_HOLDS(to, expected(20'000));
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(communicators.size());
    for (MPI_Comm comm : communicators) threads.emplace_back(talk, comm);
  }
  for (MPI_Comm& comm : communicators) MPI_Comm_free(&comm);
}

TEST_F(Messages, WithinANodeTheyTakeOneCopyThroughAMappingThatIsKept) {
  NEEDS(ledger() != nullptr && on_one_node());
  const Array from(spaced(own(long_count)));
  const Array to(unset(long_count));
  for (int round = 0; round < 2; ++round) pass(from, spaced_int, to, MPI_INT, long_count);
  const Growth within(&Ledger::bytes_within);
  const Growth fetched(&Ledger::bytes_to_host);
  const Growth mapped(&Ledger::mappings_made);
  pass(from, spaced_int, to, MPI_INT, long_count);
  EXPECT_HOLDS(to, expected(long_count));
  EXPECT_EQ(*within, long_size);
  EXPECT_EQ(*fetched + *mapped, 0);
}

TEST_F(Messages, MemoryThatIsFreedAndAllocatedAgainIsMappedAgain) {
  Array from(own(20'000));
  const void* former = nullptr;
  int reuses = 0;
  const std::int64_t held = ledger() != nullptr ? ledger()->mappings_held.load() : 0;
  for (int round = 0; round < 12; ++round) {
    const Array to(unset(20'000));
    reuses += std::exchange(former, to.data()) == to.data() ? 1 : 0;
    for (int use = 0; use < 3; ++use) {
      from.set(block(rank, 3 * round + use, 20'000));
      pass(from, to, 20'000);
      EXPECT_HOLDS(to, block(previous, 3 * round + use, 20'000));
    }
  }
  if (ledger() == nullptr) return;
  EXPECT_GT(reuses, 6);
  EXPECT_LE(ledger()->mappings_held, held + 2);
}

TEST_F(Messages, AMappingThatLiesIdleIsDropped) {
  NEEDS(ledger() != nullptr && size == 2 && on_one_node());
  const Array from(own(long_count));
  const Array used(unset(long_count));
  const Array idle(unset(long_count));
  // The other device may hold some from earlier tests.
  const auto held_after_a_lapse = [&]() -> long {
    std::this_thread::sleep_for(std::chrono::milliseconds(2100));
    for (int round = 0; round < 3; ++round) pass(from, used);
    return ledger()->mappings_held;
  };
  const long held = held_after_a_lapse();
  for (int round = 0; round < 3; ++round) {
    for (const Array<int>* to : {&idle, &used}) pass(from, *to);
  }
  EXPECT_EQ(held_after_a_lapse(), held);
}

TEST_F(Messages, TheyGoThroughTheHostIfTheDeviceRefuses) {
  NEEDS(ledger() != nullptr);
  for (const auto refusal : {&Ledger::refuses_mappings, &Ledger::has_no_memory}) {
    // A size that no spare room has had.
    const int count = refusal == &Ledger::has_no_memory ? 1'100'000 : long_count;
    const Array from(own(count));
    Array to(unset(count), refusal == &Ledger::has_no_memory ? Flavour::managed : Flavour::plain);
    ledger()->*refusal = true;
    for (int round = 0; round < 3; ++round) {
      to.set(unset(count));
      pass(from, to, count);
      EXPECT_HOLDS(to, expected(count));
    }
    ledger()->*refusal = false;
  }
}

class Relayed : public Messages {
 protected:
  void SetUp() override { NEEDS(variable("WEFT_TRANSPORT") == "gpu_relay"); }

  // The sender's transport stalls in the middle of the message, so only the next one can finish it.
  void swap_in_mid_message(bool from_gpu_relay, const std::string& to) const {
    constexpr int count = 1'000'000;
    const Array data(rank == 0 ? block(0, 0, count) : unset(count));
    Ledger::Count& quota = ledger()->relay_quotas[from_gpu_relay ? 1 : 0];
    if (rank == 1) MPI_Recv(data, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0) {
      quota = 3;
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(data, count, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
      int done = 0;
      while (quota > 0) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      EXPECT_EQ(done, 0);
      const std::string command = "\"$SWAP_WITH\" swap " + std::to_string(getpid()) + " " + to + " >/dev/null";
      EXPECT_EQ(std::system(command.c_str()), 0);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      quota = INT64_MAX;
    }
    EXPECT_HOLDS(data, block(0, 0, count));
    MPI_Barrier(MPI_COMM_WORLD);
  }
};

TEST_F(Relayed, ATransportForGpusGetsContiguousBuffersUntouched) {
  for (const int count : counts) {
    const Array from(own(count));
    const Array to(unset(count));
    const Growth posted(&Ledger::bytes_posted_from_device);
    const Growth landed(&Ledger::bytes_landed_on_device);
    const Growth fetched(&Ledger::bytes_to_host);
    const Growth stored(&Ledger::bytes_from_host);
    pass(from, to, count);
    EXPECT_HOLDS(to, expected(count));
    EXPECT_EQ(*posted, count * sizeof(int));
    EXPECT_EQ(*fetched, 0);
    // A frame that overtakes the one before it lands on the host, and this transport's never do.
    EXPECT_EQ(*landed, count * sizeof(int));
    EXPECT_EQ(*stored, 0);
  }
}

TEST_F(Relayed, ASwapEitherWayWorksInMidMessage) {
  const Growth fetched(&Ledger::bytes_to_host);
  swap_in_mid_message(true, "plain_relay");
  EXPECT_EQ(*fetched > 0, rank == 0);
  const Growth landed(&Ledger::bytes_landed_on_device);
  swap_in_mid_message(false, "gpu_relay");
  EXPECT_EQ(*landed > 0, rank == 1);
}

}  // namespace
}  // namespace devices
