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
#include "kernel/memory/fork_copies.hpp"
#include "kernel/memory/heap.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/under_lanes.hpp"

namespace weft::shmem {
namespace {

// All signals but SIGKILL, SIGSTOP and two that the C library keeps to itself.
constexpr int blockable = 60;

constinit bool shared = false;

Error refusal(const char* action) { return fail(MPI_ERR_OTHER, "cannot {}: {}", action, std::strerror(errno)); }

// One that has ended counts as blocking all. One that blocks all, but is not named as Weft's, counts as blocking none.
int blocked_signals(const char* thread) {
  const ipc::Descriptor file(open(fmt::format("/proc/self/task/{}/status", thread).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 16 << 10> status{};
  if (read(file.get(), status.data(), status.size() - 1) <= 0) return blockable;
  const char* const line = std::strstr(status.data(), "\nSigBlk:");
  const int count = line != nullptr ? std::popcount(std::strtoull(std::strchr(line, ':') + 1, nullptr, 16)) : 0;
  return count == blockable && !std::string_view(status.data()).starts_with("Name:\tweft-") ? 0 : count;
}

// The threads of MPI block every signal that they can. Any thread blocks even more until it has begun to run.
bool is_of_the_program(const char* thread) {
  constexpr useconds_t longest_nap = 100'000;
  for (useconds_t nap = 20; nap < longest_nap && blocked_signals(thread) > blockable; nap *= 2) usleep(nap);
  return blocked_signals(thread) != blockable;
}

bool may_write(Lane& lane) {
  const GuestOf guest(lane);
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
  if (!transfer_whole(SYS_pwrite64, file, variables.start, variables.from_file, 0)) return refusal("copy them");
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
      if (!transfer_whole(SYS_pwrite64, file, variables.start + offset, (end - begin) * page, offset)) {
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
  return heap::adopt(variables.start, file.get());
}

}  // namespace

Result<> check_globals_are_still() {
  if (shared) return {};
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
  if (shared) return {};
  shared = true;
  for (const Variables& variables : executable_variables()) WEFT_TRY(share(variables));
  return {};
}

}  // namespace weft::shmem
