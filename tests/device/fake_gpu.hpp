// A GPU in name only, under the test memory plugin and the mock driver. Its memory faults when the host touches it.
// Work happens only when it is waited for, and ends the process if a real GPU could not have done it.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "plugins/memory/cuda/work.hpp"
#include "tests/device/gpu.hpp"

namespace fake {

struct Allocation : weft_allocation {
  gpu::Flavour flavour;
  int device;
  int descriptor;  // -1 if it is another process's
};

void require(bool condition, const char* rule);
inline gpu::Ledger& ledger() { return *fake_gpu_ledger(); }

// Takes the lowest free address, so memory that is freed and allocated again is where it was. Null if told to fail.
void* allocate(std::int64_t size, gpu::Flavour flavour, int device);
void release(void* base);
void release_all_of(int device);
std::optional<Allocation> find(const void* address);
// Where the host may reach the memory. Host memory is where it is.
std::byte* reach(const void* address);

void* allocate_pinned(std::int64_t size);

weft_memory_handle share(const Allocation& allocation);
void* map(const weft_memory_handle& handle, int device);

class Queue {
 public:
  explicit Queue(int device) : device_(device) { ++ledger().queues; }

  // Without a type at either end it is a plain copy, and otherwise a kernel.
  void copy(const weft_copy& given);
  void combine(const weft::cuda::Combination& work);
  // Work that says whether it is done.
  void add(std::function<bool()> work) { work_.push_back(std::move(work)); }
  // Says whether all is done.
  bool advance();

 private:
  int device_;
  std::deque<std::function<bool()>> work_;
};

}  // namespace fake
