// The memory plugin for the fake GPU. It needs nothing of CUDA.
#include "tests/device/fake_gpu.hpp"

struct weft_device {
  int number;
};

struct weft_queue : fake::Queue {
  using Queue::Queue;
};

namespace {

constinit const weft_host* host = nullptr;
constinit weft_device devices[] = {{0}, {1}};

constexpr weft_memory_calls calls{
    .kind_at = [](const void* address) -> int {
      const auto allocation = fake::find(address);
      if (!allocation) return WEFT_HOST_MEMORY;
      return allocation->flavour == gpu::Flavour::managed ? WEFT_MANAGED_MEMORY : WEFT_CUDA_MEMORY;
    },
    .device_at = [](const void* address) { return &devices[fake::find(address).value().device]; },
    .allocate = [](weft_device* device, std::int64_t size) { return fake::allocate(size, {}, device->number); },
    .release = [](weft_device* /*device*/, void* memory) { fake::release(memory); },
    .allocate_pinned = [](weft_device* /*device*/, std::int64_t size) { return fake::allocate_pinned(size); },
    .open_queue = [](weft_device* device) { return new weft_queue(device->number); },
    .copy = [](weft_queue* queue, const weft_copy* copy) { return queue->copy(*copy), 0; },
    .combine = [](weft_queue* queue, const weft_reduction* reduction, void* out, const void* left, const void* right,
                  std::int64_t length) { return queue->combine({*reduction, out, left, right, length}), 0; },
    .finish =
        [](weft_queue* queue) {
          if (!fake::ledger().fails_copies) return queue->advance() ? 0 : -1;
          host->explain_failure(host, "it was told to fail");
          return -1;
        },
    .identify =
        [](const void* address, weft_allocation* found) {
          const auto allocation = fake::find(address);
          if (!allocation) return -1;
          *found = *allocation;
          return 0;
        },
    .share =
        [](const weft_allocation* given, weft_memory_handle* handle) {
          const fake::Allocation allocation = fake::find(given->base).value();
          *handle = fake::share(allocation);
          return allocation.flavour == gpu::Flavour::pooled ? -1 : 0;
        },
    .map = [](weft_device* device, const weft_memory_handle* handle) { return fake::map(*handle, device->number); },
    .unmap = [](weft_device* /*device*/, void* base) { fake::release(base); }};

}  // namespace

WEFT_PLUGIN_ENTRY(memory, given_host) {
  host = given_host;
  return &calls;
}
