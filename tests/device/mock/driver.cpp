// As much of CUDA's driver as Weft and its tests call, on the fake GPU. It holds callers to the rules that cuda.h
// gives.
#include "tests/device/mock/driver.hpp"

#include <array>
#include <bit>
#include <string_view>
#include <utility>

struct CUfunc_st {
  unsigned long long context_id;
  bool combines;
};

struct CUmod_st {
  CUfunc_st copy;
  CUfunc_st combine;
};

namespace {

using fake::require;
using gpu::Flavour;

constexpr int gpu_count = 4;
constexpr std::uint32_t fatbin_magic = 0xba55ed50;

constinit std::atomic<bool> started = false;
constinit std::atomic<unsigned long long> latest_id = 0;
constinit CUctx_st contexts[gpu_count] = {{0}, {1}, {2}, {3}};
constinit std::array<CUmod_st, 16> modules{};
constinit std::atomic<int> module_count = 0;
constinit thread_local std::array<CUcontext, 4> stack{};
constinit thread_local int depth = 0;

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// Stores an answer.
template <class T, class Value>
CUresult give(T* place, Value value) {
  *place = value;
  return CUDA_SUCCESS;
}

CUresult allocate(CUdeviceptr* memory, std::size_t size, Flavour flavour) {
  *memory =
      reinterpret_cast<CUdeviceptr>(fake::allocate(static_cast<std::int64_t>(size), flavour, mock::current()->device));
  return *memory != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult give_attribute(CUpointer_attribute attribute, void* place, const fake::Allocation& memory) {
  const bool known = memory.base != nullptr;
  const bool in_context = known && memory.flavour != Flavour::pooled;
  auto* const word = static_cast<unsigned*>(place);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give(static_cast<CUcontext*>(place), in_context ? &contexts[memory.device] : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return give(word, known ? CU_MEMORYTYPE_DEVICE : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return give(word, memory.flavour == Flavour::managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return give(static_cast<int*>(place), known ? memory.device : -2);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return give(static_cast<unsigned long long*>(place), memory.id);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return give(static_cast<void**>(place), memory.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return give(static_cast<std::size_t*>(place), memory.size);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: return give(word, known && memory.flavour == Flavour::plain);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

}  // namespace

CUcontext mock::current() {
  require(depth > 0 && stack[depth - 1]->id != 0, "the call has a live current context");
  return stack[depth - 1];
}

CUstream_st& mock::in_current(CUstream stream) {
  require(stream != nullptr && stream->context_id == current()->id, "a stream is used in its own context");
  return *stream;
}

CUresult cuInit(unsigned /*flags*/) { return give(&started, true); }
CUresult cuGetErrorString(CUresult /*error*/, const char** text) { return give(text, "it was told to fail"); }
CUresult cuDeviceGetCount(int* count) { return give(count, gpu_count); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal >= 0 && ordinal < gpu_count ? give(device, ordinal) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return give(uuid, CUuuid{{1, static_cast<char>(device)}}); }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ++contexts[device].holds;
  if (contexts[device].id == 0) contexts[device].id = ++latest_id;
  return give(context, &contexts[device]);
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  require(--contexts[device].holds > 0, "the program's own hold on a context is left");
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  *flags = 0;
  return give(active, contexts[device].id != 0);
}
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  fake::release_all_of(device);
  return give(&contexts[device].id, 0);
}

CUresult cuCtxPushCurrent(CUcontext context) { return give(&stack.at(depth++), context); }
CUresult cuCtxPopCurrent(CUcontext* context) { return give(context, stack.at(--depth)); }
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, depth > 0 ? stack[depth - 1] : nullptr); }
CUresult cuCtxGetDevice(CUdevice* device) { return give(device, mock::current()->device); }
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return context->id != 0 ? give(id, context->id.load()) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}
CUresult cuCtxSynchronize() { return mock::current(), CUDA_SUCCESS; }
CUresult cuCtxGetStreamPriorityRange(int* lowest, int* highest) { return *lowest = 0, give(highest, -5); }

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** places, CUdeviceptr address) {
  if (!started) return CUDA_ERROR_NOT_INITIALIZED;
  const fake::Allocation memory = fake::find(pointer(address)).value_or(fake::Allocation{});
  for (unsigned index = 0; index < count; ++index) {
    if (const CUresult result = give_attribute(attributes[index], places[index], memory)) return result;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* memory, std::size_t size) { return allocate(memory, size, Flavour::plain); }
CUresult cuMemAllocManaged(CUdeviceptr* memory, std::size_t size, unsigned /*flags*/) {
  return allocate(memory, size, Flavour::managed);
}
CUresult cuMemAllocAsync(CUdeviceptr* memory, std::size_t size, CUstream /*stream*/) {
  return allocate(memory, size, Flavour::pooled);
}
CUresult cuMemFree(CUdeviceptr memory) { return mock::current(), fake::release(pointer(memory)), CUDA_SUCCESS; }
CUresult cuMemHostAlloc(void** memory, std::size_t size, unsigned /*flags*/) {
  return mock::current(), give(memory, fake::allocate_pinned(static_cast<std::int64_t>(size)));
}
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t size) {
  std::memcpy(fake::reach(pointer(to)), fake::reach(pointer(from)), size);
  return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr base) {
  const fake::Allocation memory = fake::find(pointer(base)).value();
  require(memory.base == pointer(base) && memory.flavour == Flavour::plain && memory.device == mock::current()->device,
          "a handle is made of the base of memory from cuMemAlloc, in its context");
  return give(handle, std::bit_cast<CUipcMemHandle>(fake::share(memory)));
}
CUresult cuIpcOpenMemHandle(CUdeviceptr* base, CUipcMemHandle handle, unsigned flags) {
  require(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, "a handle is opened with the one flag");
  *base = reinterpret_cast<CUdeviceptr>(fake::map(std::bit_cast<weft_memory_handle>(handle), mock::current()->device));
  return *base != 0 ? CUDA_SUCCESS : CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
}
CUresult cuIpcCloseMemHandle(CUdeviceptr base) { return cuMemFree(base); }

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  require(flags == CU_STREAM_NON_BLOCKING, "Weft's streams do not wait for the program's");
  return give(stream, mock::listed(new CUstream_st(mock::current())));
}
CUresult cuStreamDestroy(CUstream stream) { return delete &mock::in_current(stream), CUDA_SUCCESS; }
// The first query after new work finds it not ready.
CUresult cuStreamQuery(CUstream given) {
  CUstream_st& stream = mock::in_current(given);
  if (fake::ledger().fails_copies) return CUDA_ERROR_ILLEGAL_ADDRESS;
  if (!std::exchange(stream.was_queried, true) || !stream.advance()) return CUDA_ERROR_NOT_READY;
  return give(&stream.was_queried, false);
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  mock::in_current(stream).copy({{pointer(to)}, {pointer(from)}, static_cast<std::int64_t>(size), 1});
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (std::memcmp(image, &fatbin_magic, sizeof fatbin_magic) != 0) return CUDA_ERROR_INVALID_IMAGE;
  const unsigned long long id = mock::current()->id;
  return give(module, &(modules.at(module_count++) = {{id, false}, {id, true}}));
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* given) {
  const std::string_view name = given;
  if (name != "weft_copy_kernel" && name != "weft_combine_kernel") return CUDA_ERROR_NOT_FOUND;
  return give(function, name == "weft_copy_kernel" ? &module->copy : &module->combine);
}
CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned rows, unsigned layers, unsigned threads,
                        unsigned thread_rows, unsigned thread_layers, unsigned /*shared_bytes*/, CUstream stream,
                        void** arguments, void** extra) {
  require(function->context_id == mock::current()->id, "a kernel runs in the context that loaded it");
  require(blocks > 0 && threads > 0 && threads <= 1024 && rows * layers * thread_rows * thread_layers == 1 && !extra,
          "a launch has one dimension, within the limits");
  if (function->combines) {
    mock::in_current(stream).combine(*static_cast<weft::cuda::Combination*>(arguments[0]));
  } else {
    mock::in_current(stream).copy(*static_cast<weft_copy*>(arguments[0]));
  }
  return CUDA_SUCCESS;
}
