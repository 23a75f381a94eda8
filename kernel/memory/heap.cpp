#include "kernel/memory/heap.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "ipc/round_up.hpp"
#include "ipc/slot.hpp"
#include "kernel/control/job.hpp"
#include "kernel/memory/fork_copies.hpp"
#include "kernel/memory/free_space.hpp"
#include "kernel/session/runtime.hpp"
#include "kernel/sharing/shared_segment.hpp"

namespace weft::heap {
namespace {

// No two blocks share a cache line.
constexpr Bytes granule = ipc::cache_line;
// Only the pages in use take memory, but every peer that maps a segment pays its address space.
constexpr Bytes least_segment = 16 << 20;
// Like malloc, it keeps this much freed memory, so that a loop that allocates and frees takes no page faults.
constexpr Bytes most_spare = 32 << 20;

std::uintptr_t address_of(const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); }

struct Arena {
  std::uintptr_t start;
  weft_ticket ticket;
  const SharedSegment* segment;
};

// Doubling exhausts any address space sooner. An entry is written before the count that covers it.
constinit std::array<Arena, 64> arenas{};
constinit std::mutex listing;
constinit std::atomic<std::size_t> arena_count = 0;

std::span<const Arena> own_arenas() { return std::span(arenas).first(arena_count.load(std::memory_order_acquire)); }

// The segment then lasts as long as the process.
Result<> list(Use use, void* start, std::unique_ptr<SharedSegment> segment) {
  const std::lock_guard lock(listing);
  if (arena_count == arenas.size()) return fail(MPI_ERR_NO_MEM, "this process shares too many segments");
  const weft_ticket ticket = segment->ticket();
  if (use == Use::program) WEFT_TRY(copy_at_fork(start, ticket.size, segment->file()));
  arenas[arena_count] = {address_of(start), ticket, segment.release()};
  ++arena_count;
  return {};
}

// The system refuses private memory beyond this, but would let shared memory grow until it kills the process.
Bytes machine_memory() {
  struct sysinfo facts{};
  sysinfo(&facts);
  return static_cast<Bytes>((facts.totalram + facts.totalswap) * facts.mem_unit);
}

class Heap {
 public:
  explicit Heap(Use use) : use_(use) {}

  void* allocate(Bytes size, Bytes alignment) {
    const std::lock_guard lock(mutex_);
    void* memory = take_shared(size, alignment);
    const bool shared = memory != nullptr;
    if (!shared && posix_memalign(&memory, alignment, size) != 0) return nullptr;
    blocks_.emplace(memory, shared ? size : 0);
    return memory;
  }

  bool release(void* memory) {
    const std::lock_guard lock(mutex_);
    const auto block = blocks_.extract(memory);
    if (!block) return false;
    if (block.mapped() == 0) {
      std::free(memory);
    } else {
      free_.add(address_of(memory), block.mapped());
      in_use_ -= block.mapped();
      if (peak_ - in_use_ > most_spare) return_free_pages();
    }
    return true;
  }

 private:
  void* take_shared(Bytes size, Bytes alignment) {
    if (!runtime_held() || joined_job()->local_size == 1) return nullptr;
    std::optional<std::uintptr_t> start = free_.take(size, alignment);
    if (!start && grow(size + alignment)) start = free_.take(size, alignment);
    if (!start) return nullptr;
    in_use_ += size;
    peak_ = std::max(peak_, in_use_);
    return reinterpret_cast<void*>(*start);
  }

  bool grow(Bytes wanted) {
    if (wanted > machine_memory()) return false;
    const Bytes size = round_up(std::max(wanted + granule, reserved_), least_segment);
    auto made = SharedSegment::create(size);
    if (!made) return false;
    std::unique_ptr<SharedSegment> segment = made.take();
    std::byte* const base = segment->base();
    madvise(base, size, MADV_HUGEPAGE);
    if (!list(use_, base, std::move(segment))) return false;
    reserved_ += size;
    // The gap keeps a block from spanning two segments that happen to lie side by side.
    free_.add(address_of(base), size - granule);
    return true;
  }

  void return_free_pages() {
    const Bytes page = sysconf(_SC_PAGESIZE);
    for (const auto& [start, length] : free_.ranges()) {
      const Bytes first = round_up(static_cast<Bytes>(start), page);
      const Bytes whole = (static_cast<Bytes>(start) + length - first) / page * page;
      if (whole > 0) madvise(reinterpret_cast<void*>(first), whole, MADV_REMOVE);
    }
    peak_ = in_use_;
  }

  Use use_;
  std::mutex mutex_;
  FreeSpace free_;
  std::unordered_map<void*, Bytes> blocks_;  // a size of 0 marks private memory
  Bytes reserved_ = 0;
  Bytes in_use_ = 0;
  Bytes peak_ = 0;  // since pages were last returned
};

Heap& heap_for(Use use) {
  static auto& heaps = *new std::array{Heap(Use::program), Heap(Use::window)};
  return heaps[static_cast<int>(use)];
}

// A segment that could not be mapped is not tried again.
std::byte* base_of_foreign(weft_ticket ticket) {
  static constinit std::mutex mutex;
  static auto& segments = *new std::unordered_map<std::uint64_t, std::unique_ptr<SharedSegment>>;
  const std::lock_guard lock(mutex);
  const auto [entry, fresh] = segments.try_emplace(ticket.key);
  if (fresh) entry->second = SharedSegment::attach(ticket).take();
  return entry->second ? entry->second->base() : nullptr;
}

}  // namespace

Result<Bytes> alignment_in(const Info& hints) {
  const std::optional<std::string> text = hints.get("mpi_minimum_memory_alignment");
  if (!text) return granule;
  Bytes alignment = 0;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, alignment).ptr != end || alignment < 0 ||
      !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    return fail(MPI_ERR_INFO_VALUE, "mpi_minimum_memory_alignment is \"{}\", but must be a power of two", *text);
  }
  return std::max(alignment, granule);
}

Result<void*> allocate(Use use, Bytes size, Bytes alignment) {
  // Beyond any address space, and low enough for the sums here.
  constexpr Bytes impossible = Bytes{1} << 60;
  if (size < impossible && alignment < impossible) {
    void* memory = heap_for(use).allocate(round_up(std::max<Bytes>(size, 1), granule), std::max(alignment, granule));
    if (memory != nullptr) return memory;
  }
  return fail(MPI_ERR_NO_MEM, "cannot allocate {} bytes", size);
}

Result<> release(Use use, void* memory) {
  if (memory == nullptr || heap_for(use).release(memory)) return {};
  return fail(MPI_ERR_BASE, "the memory at {} is not from MPI_Alloc_mem, or has been freed already", memory);
}

Result<> adopt(void* start, int file) { return list(Use::program, start, WEFT_TRY(SharedSegment::offer(file))); }

weft_heap_place locate(const void* address, Bytes size) noexcept {
  for (const Arena& arena : own_arenas()) {
    const auto offset = static_cast<Bytes>(address_of(address) - arena.start);
    if (offset >= 0 && size <= arena.ticket.size - offset) return {arena.ticket, offset};
  }
  return {};
}

std::byte* reach(const weft_heap_place& place) {
  if (place.segment.key == 0) return nullptr;
  for (const Arena& arena : own_arenas()) {
    if (arena.ticket.key == place.segment.key) return reinterpret_cast<std::byte*>(arena.start + place.offset);
  }
  std::byte* base = base_of_foreign(place.segment);
  return base != nullptr ? base + place.offset : nullptr;
}

}  // namespace weft::heap
