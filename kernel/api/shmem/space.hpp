// Space is a PE's symmetric memory: a few regions, each of which is a window with a part on every PE. An object has the
// same offset in all parts. A neighbour's part is mapped, and reached by loads and stores; any other through the
// plugin.
#pragma once

#include <array>
#include <atomic>

#include "kernel/api/shmem/failure.hpp"
#include "kernel/window/window.hpp"

namespace weft::shmem {

// Not 0 while a thread of its PE may be asleep in a wait for a variable. The doorbell itself will not do: it is also
// armed by a PE that sleeps in a barrier, and each put would wake that.
using Alarm = std::atomic<std::uint32_t>;

// The way to one PE's part of a region. Zeroed memory is one to another node.
struct Route {
  std::byte* base;                    // null unless it is mapped
  Alarm* alarm;                       // null on another node
  std::atomic<std::uint64_t> fences;  // how many the plugin has heard of
};

struct Region {
  std::uintptr_t start;
  std::size_t size;
  Route* routes;           // by PE
  Window* window;          // counted
  std::atomic<bool> used;  // the plugin has been given an operation
};

struct Space {
  // The heap doubles with each, which exhausts any address space sooner.
  static constexpr int most_regions = 48;

  unsigned pes;  // 0 outside shmem_init and shmem_finalize
  std::atomic<int> region_count;
  std::atomic<bool> used;          // any region is
  std::atomic<bool> has_two_ways;  // to some neighbour, of which one region is mapped and another is not
  bool crowded;
  int pe;
  int lane;  // of the world team and of all windows
  Alarm* alarm;
  Communicator* world;
  std::array<Region, most_regions> regions;  // an entry is written before the count that covers it
  alignas(ipc::line_pair) std::atomic<std::uint64_t> fences;
};

[[gnu::visibility("hidden")]] extern constinit Space space;

void begin_space(Communicator& world);
// Collective, and fails on all PEs or none. The first region begins with `reserved_bytes` that are the space's own.
constexpr std::size_t reserved_bytes = ipc::line_pair;
Result<std::byte*> allocate_region(std::size_t size, std::size_t alignment);
Result<> expose_region(std::byte* start, std::size_t size);
// Collective.
Result<> end_space();

void check_running(Call call);

struct Place {
  Region* region;  // null if there is no such place
  std::size_t offset;
};

[[gnu::always_inline]] inline Place find_place(const void* address, std::size_t size) {
  Region* const end = space.regions.data() + space.region_count.load(std::memory_order_acquire);
  for (Region* region = space.regions.data(); region != end; ++region) {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) - region->start;
    if (offset < region->size) return {size <= region->size - offset ? region : nullptr, offset};
  }
  return {};
}

// Ends the job unless the bytes are symmetric and the PE exists.
Place locate(Call call, const void* address, std::size_t size, int pe);

// Another PE's bytes in this process.
struct Mapped {
  explicit operator bool() const { return alarm != nullptr; }

  std::byte* address;
  Alarm* alarm;
};

// False for whatever loads and stores cannot do, mistakes included.
[[gnu::always_inline]] inline Mapped find_mapped(const void* address, std::size_t size, int pe) {
  const Place place = find_place(address, size);
  if (place.region == nullptr || static_cast<unsigned>(pe) >= space.pes) return {};
  const Route& route = place.region->routes[pe];
  if (route.base == nullptr) return {};
  return {route.base + place.offset, route.alarm};
}

[[gnu::cold]] void wake(Alarm& alarm, int pe);
// Follows each change of a neighbour's memory. It has no fence, for the reason that ipc::Doorbell gives.
[[gnu::always_inline]] inline void announce(Alarm& alarm, int pe) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (alarm.load(std::memory_order_relaxed) != 0) [[unlikely]] {
    wake(alarm, pe);
  }
}

// A loop that reads until a value changes is a wait, and must now and then give up a core that it shares.
void yield_now_and_then();

// These give the window for an operation through the plugin. The second first passes on the fences since the last one.
Window& window_to_read(Region& region);
Window& window_to_write(Call call, Region& region, int pe);
// Sends what the plugin has gathered for that PE, and waits until it needs no buffer of the program's.
void finish_locally(Call call, Window& window, int pe);
void finish_requests(Call call);

void copy_strided(std::byte* to, const std::byte* from, const Strided& shape);

}  // namespace weft::shmem
