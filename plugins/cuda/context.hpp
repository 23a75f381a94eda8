// What the plugins for CUDA share: the driver's errors, the facts of a pointer, and work in a context of the program's.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdio>

#include "schemas/plugin.h"

namespace weft::cuda {

// Each plugin defines it.
extern const weft_host* host;

// Says whether the call succeeded, and otherwise explains to the host why not.
inline bool went_well(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return true;
  const char* reason = nullptr;
  cuGetErrorString(result, &reason);
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), "%s: %s (CUDA error %d)", call, reason != nullptr ? reason : "unknown",
                result);
  host->explain_failure(host, text.data());
  return false;
}

#define WEFT_CUDA(call, ...) ::weft::cuda::went_well(call(__VA_ARGS__), #call)

inline CUdeviceptr to_device(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }
inline void* from_device(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// Asks for several attributes at once. For memory that it does not know, the driver leaves or sets them all to 0.
template <CUpointer_attribute... Attributes, class... Values>
CUresult ask_about(const void* address, Values&... values) {
  CUpointer_attribute attributes[] = {Attributes...};
  void* places[] = {&values...};
  return cuPointerGetAttributes(sizeof...(Attributes), attributes, places, to_device(address));
}

// Whose memory is. That of a pool or of cuMemMap has no context.
struct Owner {
  CUcontext context = nullptr;
  int ordinal = 0;

  bool find(const void* address) {
    return went_well(
        ask_about<CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL>(address, context, ordinal),
        "cuPointerGetAttributes");
  }
};

// Makes a context the thread's current one while it lasts. If that fails, the next call of the driver's says so.
class InContext {
 public:
  explicit InContext(CUcontext context) : pushed_(cuCtxPushCurrent(context) == CUDA_SUCCESS) {}
  InContext(const InContext&) = delete;
  ~InContext() {
    CUcontext popped = nullptr;
    if (pushed_) cuCtxPopCurrent(&popped);
  }

 private:
  bool pushed_;
};

// It neither waits for the program's default stream nor holds that up, and its kernels go ahead of the program's.
inline CUstream open_stream() {
  int lowest = 0;
  int highest = 0;
  CUstream stream = nullptr;
  return WEFT_CUDA(cuCtxGetStreamPriorityRange, &lowest, &highest) &&
                 WEFT_CUDA(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, highest)
             ? stream
             : nullptr;
}

}  // namespace weft::cuda
