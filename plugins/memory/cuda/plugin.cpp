// The plugin's side of its contract, in calls of the driver's API. It never starts the driver.
#include <sched.h>

#include <algorithm>
#include <cstring>

#include "plugins/memory/cuda/devices.hpp"
#include "plugins/memory/cuda/work.hpp"

struct weft_queue {
  weft_device& device;
  CUstream stream;
};

namespace weft::cuda {

constinit const weft_host* host = nullptr;

namespace {

constexpr std::int64_t block_threads = 256;
// Several times what the largest GPU runs at once. Beyond it each thread takes several items.
constexpr std::int64_t most_blocks = 8192;
// A query takes about a microsecond. Work that outlasts so many is long, or waits behind the program's.
constexpr int queries_before_yielding = 128;

static_assert(sizeof(weft_memory_handle) == sizeof(CUipcMemHandle));

constinit bool shares_memory = true;

int answer(bool succeeded) { return succeeded ? 0 : -1; }

// The query fails while the program has not started the driver, and then it can have no memory from it.
int kind_at(const void* address) {
  unsigned type = 0;
  unsigned managed = 0;
  if (ask_about<CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED>(address, type, managed) !=
      CUDA_SUCCESS) {
    return WEFT_HOST_MEMORY;
  }
  if (managed != 0) return WEFT_MANAGED_MEMORY;
  return type == CU_MEMORYTYPE_DEVICE ? WEFT_CUDA_MEMORY : WEFT_HOST_MEMORY;
}

void* allocate(weft_device* device, std::int64_t size) {
  const InContext inside(device->context);
  CUdeviceptr memory = 0;
  return WEFT_CUDA(cuMemAlloc, &memory, size) ? from_device(memory) : nullptr;
}

void release(weft_device* device, void* memory) {
  const InContext inside(device->context);
  cuMemFree(to_device(memory));
}

// With unified addressing, the device has such memory at the host's address.
void* allocate_pinned(weft_device* device, std::int64_t size) {
  const InContext inside(device->context);
  void* memory = nullptr;
  return WEFT_CUDA(cuMemHostAlloc, &memory, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP) ? memory
                                                                                                        : nullptr;
}

weft_queue* open_queue(weft_device* device) {
  const InContext inside(device->context);
  CUstream stream = open_stream();
  return stream != nullptr ? new weft_queue{*device, stream} : nullptr;
}

// The driver copies the argument before it returns.
bool launch(const weft_queue& queue, CUfunction weft_device::* kernel, std::int64_t items, const void* argument) {
  const auto blocks = static_cast<unsigned>(std::clamp<std::int64_t>((items - 1) / block_threads + 1, 1, most_blocks));
  void* arguments[] = {const_cast<void*>(argument)};
  return load_kernels(queue.device) && WEFT_CUDA(cuLaunchKernel, queue.device.*kernel, blocks, 1, 1, block_threads, 1,
                                                 1, 0, queue.stream, arguments, nullptr);
}

int copy(weft_queue* queue, const weft_copy* copy) {
  const InContext inside(queue->device.context);
  if (copy->to.type != nullptr || copy->from.type != nullptr) {
    return answer(launch(*queue, &weft_device::copy, copy->length / copy->granule, copy));
  }
  return answer(WEFT_CUDA(cuMemcpyAsync, to_device(copy->to.address) + copy->to.offset,
                          to_device(copy->from.address) + copy->from.offset, copy->length, queue->stream));
}

int combine(weft_queue* queue, const weft_reduction* reduction, void* out, const void* left, const void* right,
            std::int64_t length) {
  const InContext inside(queue->device.context);
  const Combination work{*reduction, out, left, right, length};
  return answer(launch(*queue, &weft_device::combine, length / reduction->width, &work));
}

// cuStreamSynchronize would sleep if the program has set its context up so, and waking takes longer than a short copy.
int finish(weft_queue* queue) {
  const InContext inside(queue->device.context);
  for (int queries = 0;; queries = std::min(queries + 1, queries_before_yielding)) {
    const CUresult state = cuStreamQuery(queue->stream);
    if (state != CUDA_ERROR_NOT_READY) return answer(went_well(state, "cuStreamQuery"));
    if (queries == queries_before_yielding) sched_yield();
  }
}

int identify(const void* address, weft_allocation* allocation) {
  unsigned long long id = 0;
  CUdeviceptr base = 0;
  std::size_t size = 0;
  unsigned can_be_shared = 0;
  const CUresult result =
      ask_about<CU_POINTER_ATTRIBUTE_BUFFER_ID, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE>(address, id, base, size, can_be_shared);
  *allocation = {id, from_device(base), static_cast<std::int64_t>(size)};
  return answer(shares_memory && result == CUDA_SUCCESS && can_be_shared != 0);
}

int share(const weft_allocation* allocation, weft_memory_handle* handle) {
  const weft_device* const device = device_at(allocation->base);
  if (device == nullptr) return -1;
  const InContext inside(device->context);
  CUipcMemHandle made{};
  if (cuIpcGetMemHandle(&made, to_device(allocation->base)) != CUDA_SUCCESS) return -1;
  std::memcpy(handle, &made, sizeof made);
  return 0;
}

void* map(weft_device* device, const weft_memory_handle* handle) {
  const InContext inside(device->context);
  CUipcMemHandle given{};
  std::memcpy(&given, handle, sizeof given);
  CUdeviceptr base = 0;
  const CUresult result = cuIpcOpenMemHandle(&base, given, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
  return result == CUDA_SUCCESS ? from_device(base) : nullptr;
}

void unmap(weft_device* device, void* base) {
  const InContext inside(device->context);
  cuIpcCloseMemHandle(to_device(base));
}

constexpr weft_memory_calls calls{.kind_at = kind_at,
                                  .device_at = device_at,
                                  .allocate = allocate,
                                  .release = release,
                                  .allocate_pinned = allocate_pinned,
                                  .open_queue = open_queue,
                                  .copy = copy,
                                  .combine = combine,
                                  .finish = finish,
                                  .identify = identify,
                                  .share = share,
                                  .map = map,
                                  .unmap = unmap};

}  // namespace

WEFT_PLUGIN_ENTRY(memory, given_host) {
  host = given_host;
  shares_memory = host->setting_number(host, "ipc") != 0;
  return &calls;
}

}  // namespace weft::cuda
