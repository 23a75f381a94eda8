// Tells where the program's memory is. Until the program loads a GPU's driver, all of it is the host's.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "kernel/datatype/buffer.hpp"

struct weft_memory_calls;

namespace weft {

// Null until a driver has been noticed, and constant from then on.
extern constinit std::atomic<const weft_memory_calls*> memory_plugin;
inline const weft_memory_calls& memory_calls() { return *memory_plugin.load(); }

inline bool devices_present() { return memory_plugin.load(std::memory_order_acquire) != nullptr; }
// Whether a driver may be there that has yet to be noticed, or one has been.
[[gnu::always_inline]] inline bool devices_suspected() { return plain_types.alarm() != 0; }

// Has drivers watched for, if this machine has a device that a plugin serves. Idempotent.
void watch_for_drivers();

// These may load a plugin, so no lane's lock is held. The first says whether devices are present now. The last fails if
// the data lies only partly on a device.
bool notice_driver();
MemoryKind locate(const void* address);
Result<MemoryKind> locate(const void* address, Count count, const Datatype& type);

inline Buffer located(const void* address, Bytes size) {
  return {address, size, size > 0 && devices_suspected() ? locate(address) : MemoryKind::host};
}
inline Result<Buffer> located(const void* address, Count count, const Datatype& type) {
  return Buffer(address, count, type, devices_suspected() ? WEFT_TRY(locate(address, count, type)) : MemoryKind::host);
}

// Under any lock, for memory that a driver would have been noticed for.
MemoryKind kind_at(const void* address);

// Whether the program may pass memory of this kind, such as "cuda:managed", whether or not it has a driver yet.
bool supports_memory_kind(std::string_view kind);
// The kinds without a restrictor, each after a comma.
std::string device_memory_kinds();

}  // namespace weft
