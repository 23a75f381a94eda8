#include "plugins/memory/cuda/devices.hpp"

#include <map>

extern "C" const unsigned long long weft_cuda_kernels[];

namespace weft::cuda {
namespace {

struct Known {
  std::mutex mutex;
  // By the driver's id. A context that the program resets or makes anew may have its former handle, but never that.
  std::map<unsigned long long, weft_device> devices;
  std::map<int, CUcontext> primaries;  // by ordinal
};

// For memory that belongs to a GPU and to none of its contexts.
CUcontext some_context_on(int ordinal, Known& known) {
  CUdevice wanted = 0;
  if (!WEFT_CUDA(cuDeviceGet, &wanted, ordinal)) return nullptr;
  CUcontext current = nullptr;
  CUdevice its_device = 0;
  if (cuCtxGetCurrent(&current) == CUDA_SUCCESS && current != nullptr && cuCtxGetDevice(&its_device) == CUDA_SUCCESS &&
      its_device == wanted) {
    return current;
  }
  CUcontext& primary = known.primaries[ordinal];
  unsigned long long id = 0;
  if (primary != nullptr && cuCtxGetId(primary, &id) == CUDA_SUCCESS) return primary;
  return WEFT_CUDA(cuDevicePrimaryCtxRetain, &primary, wanted) ? primary : nullptr;
}

}  // namespace

weft_device* device_at(const void* address) {
  static auto& known = *new Known;
  Owner owner;
  if (!owner.find(address)) return nullptr;
  const std::lock_guard lock(known.mutex);
  CUcontext context = owner.context != nullptr ? owner.context : some_context_on(owner.ordinal, known);
  unsigned long long id = 0;
  if (context == nullptr || !WEFT_CUDA(cuCtxGetId, context, &id)) return nullptr;
  const auto [entry, is_new] = known.devices.try_emplace(id);
  if (is_new) entry->second.context = context;
  return &entry->second;
}

bool load_kernels(weft_device& device) {
  const std::lock_guard lock(device.loading);
  CUmodule module = nullptr;
  return device.combine != nullptr || (WEFT_CUDA(cuModuleLoadData, &module, weft_cuda_kernels) &&
                                       WEFT_CUDA(cuModuleGetFunction, &device.copy, module, "weft_copy_kernel") &&
                                       WEFT_CUDA(cuModuleGetFunction, &device.combine, module, "weft_combine_kernel"));
}

}  // namespace weft::cuda
