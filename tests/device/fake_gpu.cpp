#include "tests/device/fake_gpu.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace fake {
namespace {

using weft::cuda::Share;

// The program is given addresses in the first half, which has no access. The bytes are in the second.
constexpr std::int64_t half = std::int64_t{4} << 30;
constexpr std::int64_t page = 64 << 10;
// Enough to show that the threads of a kernel share its work out.
constexpr int threads = 3;

struct Memory {
  std::mutex mutex;
  std::byte* arena =
      static_cast<std::byte*>(mmap(nullptr, 2 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<const std::byte*, Allocation> allocations;
  std::map<const std::byte*, std::int64_t> pinned;
  std::uint64_t latest_id = 0;
};

Memory& memory() {
  static auto& memory = *new Memory;
  return memory;
}

void* place(int descriptor, Allocation allocation) {
  const std::lock_guard lock(memory().mutex);
  std::byte* at = memory().arena;
  for (const auto& [base, other] : memory().allocations) {
    if (base - at > allocation.size) break;
    at = static_cast<std::byte*>(other.base) + (other.size / page + 1) * page;
  }
  require(at + allocation.size < memory().arena + half, "the fake GPU has 4 GiB");
  require(mmap(at + half, allocation.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) == at + half,
          "memory can be mapped");
  allocation.id = ++memory().latest_id;
  allocation.base = at;
  memory().allocations[at] = allocation;
  return at;
}

bool is_pinned(const std::byte* address, std::int64_t length) {
  const std::lock_guard lock(memory().mutex);
  const auto after = memory().pinned.upper_bound(address);
  return after != memory().pinned.begin() && address + length <= std::prev(after)->first + std::prev(after)->second;
}

constexpr int any_device = -1;

// Says whether the bytes are on a device.
bool check_run(const void* address, std::int64_t length, int device) {
  const auto* const first = static_cast<const std::byte*>(address);
  const std::optional<Allocation> allocation = find(first);
  if (!allocation) {
    require(is_pinned(first, length), "host memory that a device works on is pinned");
    return false;
  }
  require(first + length <= static_cast<std::byte*>(allocation->base) + allocation->size, "a run is in one allocation");
  require(device == any_device || allocation->device == device, "a kernel keeps to its own device");
  return true;
}

// Turns the end into one that the host can work on. Says whether it is on a device.
bool translate(weft_copy_end& end, const weft_copy& copy, int device) {
  if (end.type != nullptr) check_run(end.type, sizeof(weft::flat::Layout), device);
  end.type = reinterpret_cast<const std::int64_t*>(reach(end.type));
  const auto* const first = weft::cuda::detail::granule_at<std::byte>(end, 0);
  const auto* const last = weft::cuda::detail::granule_at<std::byte>(end, copy.length - copy.granule);
  const auto both = reinterpret_cast<std::uintptr_t>(first) | reinterpret_cast<std::uintptr_t>(last);
  require(both % copy.granule == 0 && copy.length % copy.granule == 0, "granules are aligned");
  if (end.type != nullptr) check_run(last, copy.granule, device);
  if (!check_run(first, end.type != nullptr ? copy.granule : copy.length, device)) return false;
  end.address = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(end.address) + half);
  return true;
}

void run_kernel(const auto& work) {
  ++ledger().kernels;
  for (int thread = threads; thread-- > 0;) weft::cuda::perform(work, Share{thread, threads});
}

}  // namespace

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "fake GPU: this rule was broken: %s\n", rule);
  std::abort();
}

void* allocate(std::int64_t size, gpu::Flavour flavour, int device) {
  if (ledger().has_no_memory) return nullptr;
  ++ledger().allocations;
  const int descriptor = memfd_create("fake-gpu", MFD_CLOEXEC);
  require(size > 0 && ftruncate(descriptor, size) == 0, "an allocation has a size");
  return place(descriptor, {{.size = size}, flavour, device, descriptor});
}

void release(void* base) {
  const std::lock_guard lock(memory().mutex);
  const auto gone = memory().allocations.extract(static_cast<std::byte*>(base));
  require(!gone.empty(), "only an allocation is freed");
  require(
      mmap(reach(base), gone.mapped().size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == reach(base),
      "memory can be unmapped");
  if (gone.mapped().descriptor >= 0) {
    close(gone.mapped().descriptor);
  } else {
    --ledger().mappings_held;
  }
}

void release_all_of(int device) {
  std::vector<void*> bases;
  {
    const std::lock_guard lock(memory().mutex);
    for (const auto& [base, allocation] : memory().allocations) {
      if (allocation.device == device) bases.push_back(allocation.base);
    }
  }
  for (void* base : bases) release(base);
}

std::optional<Allocation> find(const void* address) {
  if (reach(address) == address) return {};
  const std::lock_guard lock(memory().mutex);
  const auto after = memory().allocations.upper_bound(static_cast<const std::byte*>(address));
  if (after == memory().allocations.begin()) return {};
  const auto& [base, allocation] = *std::prev(after);
  return address < base + allocation.size ? std::optional(allocation) : std::nullopt;
}

std::byte* reach(const void* address) {
  auto* const bytes = static_cast<std::byte*>(const_cast<void*>(address));
  return bytes >= memory().arena && bytes < memory().arena + half ? bytes + half : bytes;
}

void* allocate_pinned(std::int64_t size) {
  auto* const bytes = static_cast<std::byte*>(std::aligned_alloc(page, size));
  const std::lock_guard lock(memory().mutex);
  memory().pinned[bytes] = size;
  return bytes;
}

weft_memory_handle share(const Allocation& allocation) {
  require(allocation.descriptor >= 0, "only a process's own memory is shared");
  return {{static_cast<std::uint64_t>(getpid()), static_cast<std::uint64_t>(allocation.descriptor),
           static_cast<std::uint64_t>(allocation.size)}};
}

void* map(const weft_memory_handle& handle, int device) {
  require(handle.words[0] != static_cast<std::uint64_t>(getpid()), "a process does not map its own memory");
  if (ledger().refuses_mappings) return nullptr;
  const std::string path = "/proc/" + std::to_string(handle.words[0]) + "/fd/" + std::to_string(handle.words[1]);
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* const base = place(descriptor, {{.size = static_cast<std::int64_t>(handle.words[2])}, {}, device, -1});
  close(descriptor);
  ++ledger().mappings_made;
  ++ledger().mappings_held;
  return base;
}

void Queue::copy(const weft_copy& given) {
  add([copy = given, this]() mutable {
    const bool is_kernel = copy.to.type != nullptr || copy.from.type != nullptr;
    const bool to_device = translate(copy.to, copy, is_kernel ? device_ : any_device);
    const bool from_device = translate(copy.from, copy, is_kernel ? device_ : any_device);
    (!to_device    ? ledger().bytes_to_host
     : from_device ? ledger().bytes_within
                   : ledger().bytes_from_host) += copy.length;
    if (is_kernel) {
      run_kernel(copy);
    } else {
      std::memcpy(static_cast<std::byte*>(copy.to.address) + copy.to.offset,
                  static_cast<std::byte*>(copy.from.address) + copy.from.offset, copy.length);
    }
    return true;
  });
}

void Queue::combine(const weft::cuda::Combination& work) {
  add([work, this] {
    for (const void* operand : {static_cast<const void*>(work.out), work.left, work.right}) {
      require(check_run(operand, work.length, device_), "a reduction's operands are on the device");
    }
    ledger().bytes_combined += work.length;
    run_kernel(
        weft::cuda::Combination{work.reduction, reach(work.out), reach(work.left), reach(work.right), work.length});
    return true;
  });
}

bool Queue::advance() {
  while (!work_.empty() && work_.front()()) work_.pop_front();
  return work_.empty();
}

}  // namespace fake

gpu::Ledger* fake_gpu_ledger() {
  static gpu::Ledger ledger{};
  return &ledger;
}

gpu::Gpu* open_gpu(int /*rank*/) {
  static struct : gpu::Gpu {
    void* allocate(std::size_t size, gpu::Flavour flavour) override {
      return fake::allocate(static_cast<std::int64_t>(size), flavour, flavour == gpu::Flavour::second ? 1 : 0);
    }
    void release(void* memory, gpu::Flavour /*flavour*/) override { fake::release(memory); }
    void* allocate_pinned(std::size_t size) override { return fake::allocate_pinned(static_cast<std::int64_t>(size)); }
    void copy(void* to, const void* from, std::size_t size) override {
      std::memcpy(fake::reach(to), fake::reach(from), size);
    }
  } instance;
  return &instance;
}

// For the relay, which must not be the one to load this library.
extern "C" void* fake_gpu_reach(const void* address) { return fake::reach(address); }
