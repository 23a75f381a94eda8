// The services by which plugins share a node's memory.
#include <unistd.h>

#include <atomic>
#include <numeric>
#include <vector>

#include "kernel/control/job.hpp"
#include "kernel/sharing/services.hpp"
#include "tests/ranks/ranks.hpp"

namespace ranks {
namespace {

const weft_sharing_services& sharing = weft::sharing_services;

weft_peer peer(int rank) { return {static_cast<std::uint64_t>(weft::joined_job()->self.job), rank}; }

// Made by rank 0, and mapped by all.
struct Words {
  Words() {
    if (rank_in() == 0) segment = sharing.create(1 << 20, &ticket);
    MPI_Bcast(&ticket, sizeof ticket, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank_in() != 0) segment = sharing.attach(ticket);
  }
  Words(const Words&) = delete;
  ~Words() { sharing.release(segment); }

  std::atomic<int>& operator[](int index) const {
    return static_cast<std::atomic<int>*>(sharing.address(segment))[index];
  }

  weft_ticket ticket{};
  weft_segment* segment = nullptr;
};

int is_set(void* word) { return static_cast<std::atomic<int>*>(word)->load(); }

TEST(Sharing, ASegmentIsAttachedWhileItsMakerIsOutsideMpi) {
  const Words words;
  ASSERT_NE(words.segment, nullptr);
  words[0] += rank_in() + 1;
  while (words[0] != size_of() * (size_of() + 1) / 2) usleep(100);
  EXPECT_EQ(words[1000], 0);
}

TEST(Sharing, AWithdrawnTicketIsRefusedAndTheMemoryStays) {
  const Words words;
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == 0) words[0] = 7;
  sharing.withdraw(words.segment);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(sharing.attach(words.ticket), nullptr);
  EXPECT_EQ(words[0], 7);
}

TEST(Sharing, AWaitAdvancesMessages) {
  const Words words;
  int value = 0;
  if (rank_in() == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    sharing.wait(3, is_set, &words[0]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(value, 5);
  } else if (rank_in() == 1) {
    value = 5;
    MPI_Ssend(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    words[0] = 1;
    sharing.wake(peer(0), 3);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Sharing, ACopyOfPrivateMemoryIsRightOrRefused) {
  std::vector<int> own(10000);
  std::iota(own.begin(), own.end(), rank_in());
  auto address = reinterpret_cast<std::uint64_t>(own.data());
  MPI_Bcast(&address, 1, MPI_UINT64_T, 1, MPI_COMM_WORLD);
  std::vector<int> read(own.size());
  if (sharing.read(peer(1), read.data(), address, std::ssize(read) * 4) == 0) {
    EXPECT_EQ(read.back(), 10000);
  }
  EXPECT_EQ(sharing.read(peer(size_of()), read.data(), address, 4), -1);
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace ranks
