// A device, to the kernel, is one of the program's contexts. Work runs in the context that owns the memory.
#pragma once

#include <mutex>

#include "plugins/cuda/context.hpp"
#include "schemas/memory.h"

struct weft_device {
  CUcontext context = nullptr;

  // Loaded on first use: a program that sends only contiguous data runs no kernel.
  std::mutex loading;
  CUfunction copy = nullptr;
  CUfunction combine = nullptr;
};

namespace weft::cuda {

weft_device* device_at(const void* address);
// The device's context is current.
bool load_kernels(weft_device& device);

}  // namespace weft::cuda
