// What the mock driver shows the mock NCCL.
#pragma once

#include <cuda.h>

#include <mutex>
#include <vector>

#include "tests/device/fake_gpu.hpp"

// Each GPU has only its primary one, which has a new id after a reset.
struct CUctx_st {
  int device;
  std::atomic<unsigned long long> id;  // 0 while it is not active
  std::atomic<int> holds;
};

struct CUstream_st : fake::Queue {
  explicit CUstream_st(CUcontext context) : Queue(context->device), context_id(context->id) {}

  unsigned long long context_id;
  bool was_queried = false;  // since work was added
};

namespace mock {

// These end the process if the thread has no live current context, or the stream is not of that.
CUcontext current();
CUstream_st& in_current(CUstream stream);

// A reset takes streams and communicators with it, and their owner never frees them. This keeps that from being a leak.
template <class T>
T* listed(T* object) {
  static constinit std::mutex mutex;
  static auto& objects = *new std::vector<T*>;
  const std::lock_guard lock(mutex);
  return objects.emplace_back(object);
}

}  // namespace mock
