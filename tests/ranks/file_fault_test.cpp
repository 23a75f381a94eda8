// Files on a system that misbehaves. The program replaces the calls that the plugin makes, and passes them on.
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdint>

#include "tests/ranks/files.hpp"

namespace files {
namespace {

constexpr long lustre = 0x0bd00bd0;

// Set while no access is going on.
struct System {
  bool stutters = false;  // every other call is interrupted, and the rest are short
  long capacity = LONG_MAX;
  int read_error = 0;
  bool denies_copies = false;
  long file_system = 0;
} mock;

std::atomic<long> calls = 0;
std::atomic<long> bytes_written = 0;

long transfer(long call, int descriptor, const void* data, std::size_t length, long offset) {
  const long number = ++calls;
  if (mock.stutters && number % 2 == 0) return errno = EINTR, -1;
  return syscall(call, descriptor, data, mock.stutters ? std::min<std::size_t>(length, 1 + number * 37 % 1000) : length,
                 offset);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" ssize_t pread64(int descriptor, void* data, std::size_t length, off_t offset) {
  if (mock.read_error != 0) return errno = mock.read_error, -1;
  return transfer(SYS_pread64, descriptor, data, length, offset);
}

extern "C" ssize_t pwrite64(int descriptor, const void* data, std::size_t length, off_t offset) {
  if (offset >= mock.capacity) return errno = ENOSPC, -1;
  const long done =
      transfer(SYS_pwrite64, descriptor, data, std::min<std::size_t>(length, mock.capacity - offset), offset);
  bytes_written += std::max(done, 0L);
  return done;
}

extern "C" int fallocate64(int descriptor, int mode, off_t offset, off_t length) {
  if (offset + length > mock.capacity) return errno = ENOSPC, -1;
  return static_cast<int>(syscall(SYS_fallocate, descriptor, mode, offset, length));
}

extern "C" ssize_t process_vm_readv(pid_t process, const iovec* to, unsigned long to_count, const iovec* from,
                                    unsigned long from_count, unsigned long flags) noexcept {
  const bool cut = process == getpid() && mock.denies_copies;
  return syscall(SYS_process_vm_readv, process, to, cut ? to_count / 2 : to_count, from, from_count, flags);
}

extern "C" int fstatfs64(int descriptor, struct statfs64* found) noexcept {
  const long result = syscall(SYS_fstatfs, descriptor, found);
  if (mock.file_system != 0) found->f_type = mock.file_system;
  return static_cast<int>(result);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace {

class FileFaultTest : public FileTest {
 protected:
  static constexpr int count = 48000;

  FileFaultTest() {
    let_errors_return();
    for (int index = 0; index < count; ++index) out[index] = index % 251 + rank;
  }
  ~FileFaultTest() override { mock = {}; }

  // Gives how many calls all ranks made for the write.
  long round_trip(int run, decltype(MPI_File_write_at)* write, decltype(MPI_File_read_at)* read) {
    MPI_File_set_size(file, 0);
    interleave(run);
    calls = 0;
    EXPECT_EQ(write(file, 0, out.data(), count, MPI_BYTE, &status), MPI_SUCCESS);
    EXPECT_EQ(count_of(status), count);
    long made = calls;
    MPI_Allreduce(MPI_IN_PLACE, &made, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    Bytes in(count + 100);
    EXPECT_EQ(read(file, 0, in.data(), count + 100, MPI_BYTE, &status), MPI_SUCCESS);
    in.resize(count_of(status));
    EXPECT_TRUE(in == out);
    return made;
  }

  Bytes out = Bytes(count);
};

TEST_F(FileFaultTest, ShortAndInterruptedCallsAreContinued) {
  open();
  mock.stutters = true;
  for (const int run : {8, 3000, count}) {
    round_trip(run, MPI_File_write_at, MPI_File_read_at);
    round_trip(run, MPI_File_write_at_all, MPI_File_read_at_all);
  }
}

TEST_F(FileFaultTest, ShortRunsAreWrittenOneByOneIfAMappedCopyFails) {
  open();
  mock.denies_copies = true;
  round_trip(100, MPI_File_write_at, MPI_File_read_at);
}

TEST_F(FileFaultTest, AParallelFileSystemGetsFewLongWritesAndNoMapping) {
  mock.file_system = lustre;
  open();
  EXPECT_EQ(round_trip(100, MPI_File_write_at_all, MPI_File_read_at_all), 1);
  EXPECT_EQ(round_trip(count, MPI_File_write_at_all, MPI_File_read_at_all), 1);
  EXPECT_EQ(round_trip(100, MPI_File_write_at, MPI_File_read_at), size > 1 ? size * count / 100 : 1);
  MPI_File_set_info(file, Info(Hints{{"romio_cb_write", "disable"}}).handle);
  EXPECT_EQ(round_trip(count, MPI_File_write_at_all, MPI_File_read_at_all), size);
}

TEST_F(FileFaultTest, AFullDiskFailsACollectiveOnAllRanksAndTheFileGoesOn) {
  for (const char* buffering : {"enable", "disable"}) {
    open(anew, {{"romio_cb_write", buffering}, {"cb_buffer_size", "8192"}});
    interleave(3000);
    mock.capacity = long{count} * size - 1;
    EXPECT_EQ(MPI_File_write_at_all(file, 0, out.data(), count, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
    mock.capacity = 10000;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File_iwrite_at_all(file, 0, out.data(), count, MPI_BYTE, &request);
    EXPECT_EQ(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
    mock = {};
    round_trip(3000, MPI_File_write_at_all, MPI_File_read_at_all);
  }
}

// The write spans several mappings, and so starts at another place on each rank of a node.
TEST_F(FileFaultTest, ALongWriteOfShortRunsIsWholeOrFindsTheDiskFull) {
  constexpr int run = 1000;
  const long length = 5001L / size * run;
  Bytes expected(length * size);
  for (std::size_t at = 0; at < expected.size(); ++at) expected[at] = at % 251;
  out.resize(length);
  for (long at = 0; at < length; ++at) out[at] = expected[(at / run * size + rank) * run + at % run];
  open();
  interleave(run);
  mock.capacity = std::ssize(expected) / 2;
  EXPECT_EQ(MPI_File_write_at_c(file, 0, out.data(), length, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
  mock = {};
  MPI_File_set_size(file, 0);
  EXPECT_EQ(MPI_File_write_at_c(file, 0, out.data(), length, MPI_BYTE, &status), MPI_SUCCESS);
  EXPECT_EQ(count_of(status), length);
  EXPECT_TRUE(contents() == expected);
}

TEST_F(FileFaultTest, LongRunsThatRanksWriteAtOnceAreWhole) {
  constexpr int run = 300007;
  out.resize(2L * run);
  for (std::size_t at = 0; at < out.size(); ++at) out[at] = at % 251 + rank;
  open();
  interleave(run);
  EXPECT_EQ(MPI_File_write_at_all(file, 0, out.data(), 2 * run, MPI_BYTE, &status), MPI_SUCCESS);
  Bytes in(out.size());
  MPI_File_read_at_all(file, 0, in.data(), 2 * run, MPI_BYTE, &status);
  EXPECT_TRUE(in == out);
}

TEST_F(FileFaultTest, TheFullDeviceHasNoSpace) {
  MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  interleave(8);
  EXPECT_EQ(MPI_File_write_all(file, out.data(), count, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
  MPI_File_set_atomicity(file, 1);
  EXPECT_EQ(MPI_File_write_shared(file, out.data(), count, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
  EXPECT_EQ(MPI_File_write_at(file, 0, out.data(), count, MPI_BYTE, &status), MPI_ERR_NO_SPACE);
}

TEST_F(FileFaultTest, AnAggregatorsReadErrorReachesAllRanks) {
  set_contents(Bytes(long{count} * size));
  open(MPI_MODE_RDONLY, {{"romio_cb_read", "enable"}, {"cb_buffer_size", "8192"}, {"cb_nodes", "2"}});
  interleave(8);
  if (rank == 0) mock.read_error = EIO;
  EXPECT_EQ(MPI_File_read_all(file, out.data(), count, MPI_BYTE, &status), MPI_ERR_IO);
}

// The system moves less than 2 GiB in a call. The buffer is one small piece of memory, mapped again and again.
TEST_F(FileFaultTest, TransfersAboveTwoGibibytesAreWhole) {
  if (size > 1) return;
  constexpr long piece = 1 << 20;
  constexpr long length = 2049 * piece;
  auto* buffer =
      static_cast<char*>(mmap(nullptr, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  const int memory = memfd_create("buffer", 0);
  ASSERT_EQ(ftruncate(memory, piece), 0);
  for (long at = 0; at < length; at += piece) {
    ASSERT_NE(mmap(buffer + at, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, memory, 0),
              MAP_FAILED);
  }
  MPI_File_open(MPI_COMM_WORLD, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  bytes_written = 0;
  MPI_File_write_all_c(file, buffer, length, MPI_BYTE, &status);
  EXPECT_EQ(count_of(status), length);
  EXPECT_EQ(bytes_written, length);
  EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);

  MPI_File_close(&file);
  const int sparse = memfd_create("file", 0);
  MPI_File_open(MPI_COMM_WORLD, ("/proc/self/fd/" + std::to_string(sparse)).c_str(), MPI_MODE_RDWR, MPI_INFO_NULL,
                &file);
  MPI_File_write_at(file, length - 2, "z", 1, MPI_BYTE, &status);
  MPI_File_read_c(file, buffer, length, MPI_BYTE, &status);
  EXPECT_EQ(count_of(status), length - 1);
  EXPECT_EQ(buffer[length - 2], 'z');
  munmap(buffer, length);
  close(memory);
  close(sparse);
}

}  // namespace
}  // namespace files
