// What the tests need of a GPU, real or not. A library gives it, which they load late, as a program may load a driver.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gpu {

enum class Flavour {
  plain,
  managed,
  pooled,  // belongs to no context, and cannot be shared
  second,  // on another GPU, if there is one
};

// What a fake GPU has done in this process, and what it is told to do.
struct Ledger {
  using Count = std::atomic<std::int64_t>;

  Count bytes_to_host, bytes_from_host, bytes_within, bytes_combined;
  Count kernels, queues, allocations, mappings_made, mappings_held;
  Count bytes_posted_from_device, bytes_landed_on_device;  // by the transport
  Count nccl_communicators, nccl_operations;

  std::atomic<bool> refuses_mappings, has_no_memory, fails_copies, fails_nccl_set_up, fails_nccl_operations;
  // A relay takes no further payload once it has been given so many: the plain one first, then the one for GPUs.
  Count relay_quotas[2]{INT64_MAX, INT64_MAX};
};

class Gpu {
 public:
  virtual void* allocate(std::size_t size, Flavour flavour) = 0;
  virtual void release(void* memory, Flavour flavour) = 0;
  // Host memory that the GPU copies at full speed. It is never freed.
  virtual void* allocate_pinned(std::size_t size) = 0;
  // Either side may be on the host.
  virtual void copy(void* to, const void* from, std::size_t size) = 0;
  // Whether this thread's current context is still the one that the test chose.
  virtual bool is_undisturbed() { return true; }
  // Destroys the context and all its memory. False if there is no such thing.
  virtual bool reset() { return false; }

 protected:
  ~Gpu() = default;
};

}  // namespace gpu

// The library has the first, and with a fake GPU the second.
extern "C" gpu::Gpu* open_gpu(int rank);
extern "C" gpu::Ledger* fake_gpu_ledger();
