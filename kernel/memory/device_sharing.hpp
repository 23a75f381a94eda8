// Lets another process of this machine write to a device's memory. Both sides keep what is dear to make: the owner its
// handles, and the writer its mappings.
#pragma once

#include <optional>

#include "kernel/group/process.hpp"
#include "kernel/memory/device.hpp"

namespace weft {

// Names a place in an allocation.
struct DeviceTicket {
  weft_memory_handle handle;
  std::uint64_t id;
  // Rises when the owner finds that it has freed memory that it had shared. A writer then drops its older mappings,
  // which would keep that memory from being used again.
  std::uint64_t generation;
  Bytes offset;
};

// Mapping takes as long as copying a gigabyte, so it pays only for an allocation that is used more than once.
enum class Share { at_once, if_seen_before };

// Nothing if the memory cannot be shared. The buffer is one run.
std::optional<DeviceTicket> share(const Buffer& buffer, Share when);

// Copies packed bytes of a device's buffer to the place. False, with nothing done, if this process cannot reach it.
bool write_shared(ProcessName owner, const DeviceTicket& place, const Buffer& from, Bytes offset, Bytes length);

}  // namespace weft
