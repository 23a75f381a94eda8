// The system copies all bytes here, and is called directly: a sanitizer forbids reading the gaps between variables.
#include "kernel/api/shmem/globals.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "ipc/blocked_signals.hpp"
#include "ipc/descriptor.hpp"
#include "kernel/api/shmem/image.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/memory/heap.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/remote_lane.hpp"

namespace weft::shmem {
namespace {

// All signals but SIGKILL, SIGSTOP and two that the C library keeps to itself.
constexpr int blockable = 60;

struct Shared {
  Variables variables;
  ipc::Descriptor file;
};

constinit std::vector<Shared>* shared = nullptr;
// Of each, while this thread forks.
constinit thread_local std::vector<void*>* copies = nullptr;

Error refusal(const char* action) { return fail(MPI_ERR_OTHER, "cannot {}: {}", action, std::strerror(errno)); }

// `number` is that of pread or of pwrite.
bool transfer(long number, int file, void* memory, std::size_t size, std::size_t at) {
  for (std::size_t done = 0; done < size;) {
    const long moved = syscall(number, file, static_cast<std::byte*>(memory) + done, size - done, at + done);
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

// One that has ended counts as blocking all.
int blocked_signals(const char* thread) {
  const ipc::Descriptor file(open(fmt::format("/proc/self/task/{}/status", thread).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 16 << 10> status{};
  if (read(file.get(), status.data(), status.size() - 1) <= 0) return blockable;
  const char* const line = std::strstr(status.data(), "\nSigBlk:");
  return line != nullptr ? std::popcount(std::strtoull(std::strchr(line, ':') + 1, nullptr, 16)) : 0;
}

// The threads of MPI block every signal that they can. Any thread blocks even more until it has begun to run.
bool is_of_the_program(const char* thread) {
  constexpr useconds_t longest_nap = 100'000;
  for (useconds_t nap = 20; nap < longest_nap && blocked_signals(thread) > blockable; nap *= 2) usleep(nap);
  return blocked_signals(thread) != blockable;
}

bool may_write(Lane& lane) {
  lane.mutex.lock_as_guest();
  const std::lock_guard lock(lane, std::adopt_lock);
  bool receives = false;
  lane.posted.for_each([&](const Request& /*receive*/) { receives = true; });
  const auto takes_data = [](const auto& channel) {
    return channel && (channel->transfers > 0 || channel->arriving != nullptr);
  };
  return receives || lane.operations > 0 || !lane.ports.empty() || std::ranges::any_of(lane.channels, takes_data) ||
         (lane.remote && std::ranges::any_of(lane.remote->channels(),
                                             [&](auto& entry) { return takes_data(&entry.second.channel()); }));
}

// Leaves out the zeroes that were never touched, so that a large array takes no memory before it is used.
Result<> save(const Variables& variables, int file) {
  if (!transfer(SYS_pwrite64, file, variables.start, variables.from_file, 0)) return refusal("copy them");
  const ipc::Descriptor page_map(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  const std::size_t page = sysconf(_SC_PAGESIZE);
  std::array<std::uint64_t, 1024> entries;
  const auto is_touched = [](std::uint64_t entry) { return entry >> 62 != 0; };  // in memory, or swapped out
  for (std::size_t at = variables.from_file; at < variables.size; at += entries.size() * page) {
    const std::span pages = std::span(entries).first(std::min(entries.size(), (variables.size - at) / page));
    const std::size_t first = reinterpret_cast<std::uintptr_t>(variables.start + at) / page * sizeof entries[0];
    if (pread(page_map.get(), pages.data(), pages.size_bytes(), static_cast<off_t>(first)) !=
        std::ssize(as_bytes(pages))) {
      return refusal("read /proc/self/pagemap");
    }
    for (auto end = pages.begin(); end != pages.end();) {
      const auto begin = std::find_if(end, pages.end(), is_touched);
      end = std::find_if_not(begin, pages.end(), is_touched);
      const std::size_t offset = at + (begin - pages.begin()) * page;
      if (!transfer(SYS_pwrite64, file, variables.start + offset, (end - begin) * page, offset)) {
        return refusal("copy them");
      }
    }
  }
  return {};
}

Result<> share(const Variables& variables) {
  ipc::Descriptor file = ipc::above_standard_streams(memfd_create("weft-globals", MFD_CLOEXEC));
  // This gives the file its size, and shows that it can be mapped.
  if (!file || !ipc::Segment().map(file.get(), static_cast<Bytes>(variables.size)))
    return refusal("make shared memory");
  {
    const ipc::BlockedSignals blocked;
    WEFT_TRY(save(variables, file.get()));
    const void* mapped =
        mmap(variables.start, variables.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file.get(), 0);
    if (mapped == MAP_FAILED) return refusal("map shared memory");
  }
  return heap::adopt(variables.start, shared->emplace_back(Shared{variables, std::move(file)}).file.get());
}

// Null if memory ran out.
void* private_copy(const Shared& original) {
  const std::size_t size = original.variables.size;
  auto* copy = static_cast<std::byte*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (copy == MAP_FAILED) return nullptr;
  const int file = original.file.get();
  for (off_t end = 0, begin = 0; (begin = lseek(file, end, SEEK_DATA)) >= 0;) {
    end = lseek(file, begin, SEEK_HOLE);
    if (end < 0 || !transfer(SYS_pread64, file, copy + begin, end - begin, begin)) break;
  }
  if (errno == ENXIO) return copy;
  munmap(copy, size);
  return nullptr;
}

// The copy is made in the parent, which goes on changing its variables while the child starts.
void before_fork() {
  if (shared == nullptr) return;
  copies = new std::vector<void*>;
  for (const Shared& each : *shared) copies->push_back(private_copy(each));
}

void after_fork_in_parent() {
  if (copies == nullptr) return;
  for (std::size_t index = 0; index < copies->size(); ++index) {
    if (void* copy = (*copies)[index]) munmap(copy, (*shared)[index].variables.size);
  }
  delete std::exchange(copies, nullptr);
}

void after_fork_in_child() {
  if (copies == nullptr) return;
  for (std::size_t index = 0; index < copies->size(); ++index) {
    const auto [start, size, from_file] = (*shared)[index].variables;
    void* const copy = (*copies)[index];
    if (copy == nullptr || mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) {
      warn("fork: there is no memory for the child's global variables");
      _exit(EXIT_FAILURE);
    }
  }
  shared->clear();
  delete std::exchange(copies, nullptr);
}

// Before the program registers any. So its own handlers prepare before the copy is made, and in the child change that.
constinit int fork_error = 0;
[[gnu::constructor]] void watch_for_forks() {
  fork_error = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

}  // namespace

Result<> check_globals_are_still() {
  if (shared != nullptr) return {};
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  if (!threads) return refusal("read /proc/self/task");
  while (const dirent* thread = readdir(threads.get())) {
    if (thread->d_name[0] != '.' && thread->d_name != std::to_string(gettid()) && is_of_the_program(thread->d_name)) {
      return fail(MPI_ERR_OTHER, "the program has other threads");
    }
  }
  for (int lane = 0; has_lanes() && lane < lane_count; ++lane) {
    if (may_write(lane_at(lane))) return fail(MPI_ERR_OTHER, "MPI has a window or a pending operation");
  }
  return {};
}

Result<> share_globals() {
  if (shared != nullptr) return {};
  shared = new std::vector<Shared>;
  errno = fork_error;
  if (errno != 0) return refusal("prepare for fork");
  for (const Variables& variables : executable_variables()) WEFT_TRY(share(variables));
  return {};
}

}  // namespace weft::shmem
