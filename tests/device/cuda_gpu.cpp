// The tests' GPU through CUDA's driver, the real one or the mock. With OWN_GPUS set, each rank takes its own.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>

#include "tests/device/gpu.hpp"

namespace {

using gpu::Flavour;

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "CUDA error %d in the test's own call\n", result);
  std::abort();
}

// Between its calls a thread has no current context, so Weft has to bring the right one and take it away again.
class CudaGpu final : public gpu::Gpu {
 public:
  explicit CudaGpu(int rank) {
    int count = 0;
    check(cuInit(0));
    check(cuDeviceGetCount(&count));
    const int first = std::getenv("OWN_GPUS") != nullptr ? rank : 0;
    for (const int which : {0, 1}) {
      check(cuDeviceGet(&devices_[which], (first + which) % count));
      check(cuDevicePrimaryCtxRetain(&contexts_[which], devices_[which]));
    }
  }

  void* allocate(std::size_t size, Flavour flavour) override {
    CUdeviceptr memory = 0;
    run(flavour, [&] {
      if (flavour == Flavour::managed) return cuMemAllocManaged(&memory, size, CU_MEM_ATTACH_GLOBAL);
      return flavour == Flavour::pooled ? cuMemAllocAsync(&memory, size, nullptr) : cuMemAlloc(&memory, size);
    });
    return reinterpret_cast<void*>(memory);
  }

  void release(void* memory, Flavour flavour) override {
    run(flavour, [&] { return cuMemFree(reinterpret_cast<CUdeviceptr>(memory)); });
  }

  void* allocate_pinned(std::size_t size) override {
    void* memory = nullptr;
    run({}, [&] { return cuMemHostAlloc(&memory, size, 0); });
    return memory;
  }

  void copy(void* to, const void* from, std::size_t size) override {
    run({}, [&] { return cuMemcpy(reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from), size); });
  }

  bool is_undisturbed() override {
    CUcontext current = nullptr;
    return cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == nullptr;
  }

  bool reset() override {
    check(cuDevicePrimaryCtxReset(devices_[0]));
    check(cuDevicePrimaryCtxRetain(&contexts_[0], devices_[0]));
    return true;
  }

 private:
  // A copy from pageable memory may return before the data is in place.
  void run(Flavour flavour, auto call) {
    CUcontext context = contexts_[flavour == Flavour::second ? 1 : 0];
    check(cuCtxPushCurrent(context));
    check(call());
    check(cuCtxSynchronize());
    check(cuCtxPopCurrent(&context));
  }

  CUdevice devices_[2]{};
  CUcontext contexts_[2]{};
};

}  // namespace

gpu::Gpu* open_gpu(int rank) {
  static CudaGpu instance(rank);
  return &instance;
}
