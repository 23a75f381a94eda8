#include "kernel/api/shmem/space.hpp"

#include <sched.h>

#include <cstdlib>
#include <span>

#include "kernel/communicator/derive.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/sharing/neighbour.hpp"

namespace weft::shmem {
namespace {

using Calls = weft_onesided_calls;

// Stands in for the alarm of a neighbour whose heap is private. Such a sleeper looks again by itself.
constinit Alarm silent = 0;

std::span<Region> regions() { return std::span(space.regions).first(space.region_count.load()); }

// One lane keeps the windows' requests in one order, and lets a barrier serve them as it waits.
Result<Ref<Window>> open_window(int flavor, std::byte* start, std::size_t size, const Info& hints) {
  if (space.region_count == Space::most_regions) return fail(MPI_ERR_NO_MEM, "there are too many symmetric regions");
  while (space.world->contexts().next_lane() != space.lane) WEFT_TRY(next_contexts(*space.world));
  return Window::open(*space.world, flavor, {start, static_cast<Bytes>(size), 1}, hints, Window::Interface::openshmem);
}

Result<> map_neighbours(Region& region) {
  const Region& first = space.regions.front();
  for (const Rank neighbour : joined_job()->local_ranks) {
    const int pe = number(neighbour);
    weft_window_memory part{};
    WEFT_TRY(region.window->ask(&Calls::query, pe, &part));
    // Another program's variables have another size, and only the plugin checks a range against that.
    if (part.size == static_cast<Bytes>(region.size)) region.routes[pe].base = static_cast<std::byte*>(part.base);
    if (region.routes[pe].base == nullptr) space.has_two_ways = true;
    region.routes[pe].alarm =
        first.routes[pe].base != nullptr ? reinterpret_cast<Alarm*>(first.routes[pe].base) : &silent;
  }
  return {};
}

Result<std::byte*> add_region(Ref<Window> window, std::size_t size) {
  auto* const start = static_cast<std::byte*>(*window->predefined_attribute(MPI_WIN_BASE));
  WEFT_TRY(window->ask(&Calls::lock, WEFT_EVERY_RANK, false, MPI_MODE_NOCHECK));
  Region& region = space.regions[space.region_count];
  region.start = reinterpret_cast<std::uintptr_t>(start);
  region.size = size;
  // The routes to PEs that are never addressed take no memory.
  region.routes = static_cast<Route*>(std::calloc(space.pes, sizeof(Route)));
  if (region.routes == nullptr) throw std::bad_alloc();
  region.window = window.detach();
  region.used = false;
  WEFT_TRY(map_neighbours(region));
  if (space.region_count == 0) space.alarm = new (start) Alarm(0);
  ++space.region_count;
  return start;
}

// To the plugin, a transfer that a rank's death has ended is just over.
Result<> flush(Window& window, decltype(&Calls::flush) depth, int pe) {
  WEFT_TRY(window.ask(depth, pe));
  return window.check_intact();
}

}  // namespace

constinit Space space{};

void begin_space(Communicator& world) {
  space.world = &world;
  space.pes = world.size();
  space.pe = number(world.rank());
  space.lane = world.lane().index;
  space.crowded = joined_job()->crowded;
  space.used = space.has_two_ways = false;
}

Result<std::byte*> allocate_region(std::size_t size, std::size_t alignment) {
  Info hints;
  hints.set("mpi_minimum_memory_alignment", std::to_string(alignment));
  return add_region(WEFT_TRY(open_window(MPI_WIN_FLAVOR_ALLOCATE, nullptr, size, hints)), size);
}

Result<> expose_region(std::byte* start, std::size_t size) {
  WEFT_TRY(add_region(WEFT_TRY(open_window(MPI_WIN_FLAVOR_CREATE, start, size, Info())), size));
  return {};
}

Result<> end_space() {
  const std::span<Region> all = regions();
  space.region_count = 0;
  space.pes = 0;
  space.used = false;
  for (Region& region : all) {
    WEFT_TRY(Ref<Window>(region.window, false)->free());
    std::free(region.routes);
  }
  return {};
}

void check_running(Call call) {
  if (space.pes == 0) refuse(call, "this call must come between shmem_init and shmem_finalize");
}

Place locate(Call call, const void* address, std::size_t size, int pe) {
  check_running(call);
  if (static_cast<unsigned>(pe) >= space.pes) refuse(call, "pe is {}, but there are {} PEs", pe, space.pes);
  const Place place = find_place(address, size);
  if (place.region != nullptr) return place;
  if (find_place(address, 1).region != nullptr) {
    refuse(call, "the {} bytes at {} reach beyond the symmetric memory", size, address);
  }
  refuse(call, "the address {} is not symmetric. Use shmem_malloc, or a global or static variable of the executable",
         address);
}

void wake(Alarm& alarm, int pe) {
  alarm = 0;
  wake_neighbour(space.world->group().member(Rank{pe}), space.lane);
}

void yield_now_and_then() {
  // Some microseconds of a loop that does nothing else.
  constexpr unsigned reads_per_yield = 512;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local unsigned reads = 0;
  if (++reads % reads_per_yield == 0) sched_yield();
}

Window& window_to_read(Region& region) {
  if (!region.used.load(std::memory_order_acquire)) region.used = space.used = true;
  return *region.window;
}

Window& window_to_write(Call call, Region& region, int pe) {
  const std::uint64_t fences = space.fences.load(std::memory_order_acquire);
  if (std::atomic<std::uint64_t>& passed_on = region.routes[pe].fences; passed_on.load() < fences) {
    for (const Region& earlier : regions()) {
      if (earlier.used) must(call, earlier.window->order_before(*region.window, pe));
    }
    passed_on.store(fences, std::memory_order_release);
  }
  return window_to_read(region);
}

void finish_locally(Call call, Window& window, int pe) { must(call, flush(window, &Calls::flush_locally, pe)); }

void finish_requests(Call call) {
  if (!space.used) return;
  for (const Region& region : regions()) {
    if (region.used) must(call, flush(*region.window, &Calls::flush, WEFT_EVERY_RANK));
  }
}

}  // namespace weft::shmem
