#include "kernel/memory/fork_copies.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include "kernel/control/warning.hpp"

namespace weft {
namespace {

struct Original {
  void* start;
  std::size_t size;
  int file;
  void* copy = nullptr;  // during a fork, unless memory ran out
};

constinit std::mutex mutex;  // held across a fork

std::vector<Original>& originals() {
  static auto& originals = *new std::vector<Original>;
  return originals;
}

void* private_copy(const Original& original) {
  auto* copy = static_cast<std::byte*>(
      mmap(nullptr, original.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (copy == MAP_FAILED) return nullptr;
  for (off_t end = 0, begin = 0; (begin = lseek(original.file, end, SEEK_DATA)) >= 0;) {
    end = lseek(original.file, begin, SEEK_HOLE);
    if (end < 0 || !transfer_whole(SYS_pread64, original.file, copy + begin, end - begin, begin)) break;
  }
  if (errno == ENXIO) return copy;
  munmap(copy, original.size);
  return nullptr;
}

// The copy is made in the parent, which goes on changing its memory while the child starts.
void before_fork() {
  mutex.lock();
  for (Original& original : originals()) original.copy = private_copy(original);
}

void after_fork_in_parent() {
  for (const Original& original : originals()) {
    if (original.copy != nullptr) munmap(original.copy, original.size);
  }
  mutex.unlock();
}

void after_fork_in_child() {
  for (const auto& [start, size, file, copy] : originals()) {
    if (copy == nullptr || mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
      warn("fork: there is no memory for the child's copy of MPI_Alloc_mem's blocks or of the global variables");
      _exit(EXIT_FAILURE);
    }
  }
  originals().clear();
  mutex.unlock();
}

// Before the program registers any. So its own handlers prepare before the copy is made, and in the child change that.
constinit int fork_error = 0;
[[gnu::constructor]] void watch_for_forks() {
  fork_error = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

}  // namespace

Result<> copy_at_fork(void* start, std::size_t size, int file) {
  if (fork_error != 0) return fail(MPI_ERR_OTHER, "cannot prepare for fork: {}", std::strerror(fork_error));
  const std::lock_guard lock(mutex);
  originals().push_back({start, size, file});
  return {};
}

bool transfer_whole(long number, int file, void* memory, std::size_t size, std::size_t at) {
  for (std::size_t done = 0; done < size;) {
    const long moved = syscall(number, file, static_cast<std::byte*>(memory) + done, size - done, at + done);
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

}  // namespace weft
