// The shared pointer, atomic mode and nonblocking accesses: what ranks and threads do to one file at the same time.
#include <algorithm>
#include <thread>

#include "tests/ranks/files.hpp"

namespace files {
namespace {

class FileSharingTest : public FileTest {
 protected:
  // Stays outside MPI.
  void compute_until_file_has(long length) const {
    for (struct stat found{}; stat(path.c_str(), &found) != 0 || found.st_size < length;) usleep(200);
  }
};

TEST_F(FileSharingTest, ThreadsOfAllRanksAppendWholeRecordsInTheirOwnOrder) {
  constexpr int threads = 2;
  constexpr int records = 30;
  open();
  const auto append = [&](int writer) {
    std::vector<Bytes> out;
    std::vector<MPI_Request> requests(records, MPI_REQUEST_NULL);
    for (int record = 0; record < records; ++record) {
      Bytes& bytes = out.emplace_back(1 + record, writer);
      if (record % 3 == 0) {
        MPI_File_write_shared(file, bytes.data(), 1 + record, MPI_BYTE, MPI_STATUS_IGNORE);
      } else {
        MPI_File_iwrite_shared(file, bytes.data(), 1 + record, MPI_BYTE, &requests[record]);
      }
    }
    MPI_Waitall(records, requests.data(), MPI_STATUSES_IGNORE);
  };
  std::thread second(append, threads * rank + 1);
  append(threads * rank);
  second.join();

  const Bytes bytes = contents();
  std::vector<int> seen(std::size_t{threads} * size);
  for (auto record = bytes.begin(); record < bytes.end(); record += seen.at(*record)) {
    const int length = ++seen.at(*record);
    ASSERT_EQ(std::count(record, std::min(record + length, bytes.end()), *record), length);
  }
  EXPECT_EQ(seen, std::vector(seen.size(), records));
}

TEST_F(FileSharingTest, OrderedAccessesFollowTheRanksAndEarlierSharedOnes) {
  open();
  MPI_Request request = MPI_REQUEST_NULL;
  const Bytes out(rank, rank);
  MPI_File_iwrite_shared(file, "\x63", 1, MPI_BYTE, &request);
  MPI_File_write_ordered_begin(file, out.data(), rank, MPI_BYTE);
  MPI_File_write_ordered_end(file, out.data(), &status);
  MPI_Wait(&request, &status);
  Bytes expected(size, 0x63);
  for (int other = 0; other < size; ++other) expected.insert(expected.end(), other, other);
  EXPECT_EQ(contents(), expected);

  Bytes in(rank);
  MPI_File_seek_shared(file, size, MPI_SEEK_SET);
  MPI_File_read_ordered(file, in.data(), rank, MPI_BYTE, &status);
  EXPECT_EQ(in, out);
}

TEST_F(FileSharingTest, TwoOpensOfOneFileHavePointersOfTheirOwn) {
  set_contents(Bytes(100));
  open();
  MPI_File other = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_RDONLY, MPI_INFO_NULL, &other);
  Bytes in(3);
  MPI_File_read_shared(other, in.data(), 3, MPI_BYTE, &status);
  MPI_File_read_shared(file, in.data(), 1, MPI_BYTE, &status);
  MPI_File_close(&other);
  MPI_Offset position = 0;
  MPI_File_get_position_shared(file, &position);
  EXPECT_EQ(position, size);
}

TEST_F(FileSharingTest, ThePointerAndAtomicModeWorkWhileRankZeroComputes) {
  open();
  MPI_File_set_atomicity(file, 1);
  if (rank == 0) compute_until_file_has(10L * (size - 1));
  for (int record = 0; rank != 0 && record < 10; ++record) MPI_File_write_shared(file, "x", 1, MPI_BYTE, &status);
  EXPECT_EQ(contents(), Bytes(10L * (size - 1), 'x'));
}

TEST_F(FileSharingTest, AtomicAccessesToManyRunsAreNeverSeenInPart) {
  constexpr int count = 24;
  set_contents(Bytes(count * 5000L));
  open();
  MPI_File_set_view(file, 0, MPI_BYTE, every(5000, 1), "native", MPI_INFO_NULL);
  MPI_File_set_atomicity(file, 1);
  const auto contend = [&](int value) {
    for (int round = 0; round < 40; ++round) {
      Bytes bytes(count, value);
      MPI_File_write_at(file, 0, bytes.data(), count, MPI_BYTE, MPI_STATUS_IGNORE);
      MPI_File_read_at(file, 0, bytes.data(), count, MPI_BYTE, MPI_STATUS_IGNORE);
      EXPECT_EQ(bytes, Bytes(count, bytes[0]));
    }
  };
  std::thread second(contend, 2 * rank + 1);
  contend(2 * rank + 2);
  second.join();
}

// Each rank starts only once the one before has started both of its own and finished an independent write.
TEST_F(FileSharingTest, NonblockingCollectivesWaitForNobodyAndFinishWhileAllCompute) {
  constexpr int count = 4000;
  open(anew, {{"romio_cb_write", "enable"}, {"cb_buffer_size", "4096"}, {"cb_nodes", "1"}});
  interleave(8);
  const Bytes out(1 << 19, rank + 1);
  const long alone = std::ssize(out);
  std::array<MPI_Request, 3> requests{};
  if (rank > 0) MPI_Recv(nullptr, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, &status);
  MPI_File_iwrite_at_all(file, alone, out.data(), count, MPI_BYTE, requests.data());
  MPI_File_iwrite_at_all(file, alone + count, out.data(), count, MPI_BYTE, &requests[1]);
  MPI_File_iwrite_at_c(file, 0, out.data(), alone, MPI_BYTE, &requests[2]);
  MPI_Wait(&requests[2], &status);
  if (rank + 1 < size) MPI_Send(nullptr, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD);
  compute_until_file_has((alone + 2L * count) * size);

  Bytes in(2L * count);
  MPI_File_read_at_all(file, alone, in.data(), 2 * count, MPI_BYTE, &status);
  EXPECT_EQ(in, Bytes(in.size(), rank + 1));
  EXPECT_EQ(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE), MPI_SUCCESS);
}

TEST_F(FileSharingTest, ClosingFinishesAWriteWhoseRequestWasFreed) {
  open();
  const Bytes out(1 << 19, 5);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite_at_c(file, rank * std::ssize(out), out.data(), std::ssize(out), MPI_BYTE, &request);
  MPI_Request_free(&request);
  MPI_File_close(&file);
  EXPECT_TRUE(contents() == Bytes(out.size() * size, 5));
}

}  // namespace
}  // namespace files
