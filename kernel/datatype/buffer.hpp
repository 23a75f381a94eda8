// Buffer is the program's memory as one call describes it, seen as a sequence of packed bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ipc/copy.hpp"
#include "kernel/datatype/datatype.hpp"

namespace weft {

// Managed memory moves between the host and a device, and is treated as the device's.
enum class MemoryKind : std::uint8_t { host, device, managed };

// How much packed data is staged on the stack at a time: it stays in the first cache, and fits a small thread's stack.
constexpr Bytes staging_size = 4096;

// Does not own its type: whoever keeps a Buffer beyond the call also keeps a Ref to layout().
class Buffer {
 public:
  Buffer() = default;
  // Only the kernel's own memory is sure to be the host's. For the program's, see whereabouts.hpp.
  Buffer(const void* address, Bytes size, MemoryKind kind = MemoryKind::host)
      : address_(static_cast<std::byte*>(const_cast<void*>(address))), size_(size), kind_(kind) {}
  Buffer(const void* address, Count count, const Datatype& type, MemoryKind kind = MemoryKind::host)
      : Buffer(address, count * type.size(), kind) {
    if (type.contiguous(count)) [[likely]] {
      // Integer arithmetic, because the address may be MPI_BOTTOM.
      address_ = reinterpret_cast<std::byte*>(reinterpret_cast<std::intptr_t>(address_) + type.true_lower_bound());
    } else {
      layout_ = &type;
    }
  }

  // It keeps its type, even if the bytes are one run. They are the host's, and there are some.
  static Buffer typed(const void* address, Count count, const Datatype& type) {
    Buffer buffer(address, count * type.size());
    buffer.layout_ = &type;
    return buffer;
  }

  // Member by member, as they were stored: see ipc::Heading.
  void assign(const Buffer& other) {
    address_ = other.address_;
    size_ = other.size_;
    layout_ = other.layout_;
    kind_ = other.kind_;
  }

  Bytes size() const { return size_; }
  MemoryKind kind() const { return kind_; }
  bool on_device() const { return kind_ != MemoryKind::host; }
  // Null if the bytes are one run, from address().
  const Datatype* layout() const { return layout_; }
  std::byte* address() const { return address_; }
  // Whether the bytes may be copied without the datatype engine, as by another process.
  bool plain() const { return layout_ == nullptr && kind_ == MemoryKind::host; }
  // Some of the packed bytes. If there is a layout, they are whole elements.
  Buffer part(Bytes offset, Bytes length) const;

  [[gnu::always_inline]] void pack(Bytes offset, std::byte* to, Bytes length) const {
    if (plain()) [[likely]] {
      ipc::copy(to, address_ + offset, length);
    } else if (const Stencil* stencil = stencil_for(offset, length)) {
      stencil->pack(address_, to, length);
    } else {
      pack_elaborately(address_, layout_, kind_, offset, to, length);
    }
  }

  [[gnu::always_inline]] void unpack(Bytes offset, const std::byte* from, Bytes length) const {
    if (plain()) [[likely]] {
      ipc::copy_across_cores(address_ + offset, from, length);
    } else if (const Stencil* stencil = stencil_for(offset, length)) {
      stencil->unpack(address_, from, length);
    } else {
      unpack_elaborately(address_, layout_, kind_, offset, from, length);
    }
  }

 private:
  [[gnu::always_inline]] const Stencil* stencil_for(Bytes offset, Bytes length) const {
    return layout_ != nullptr && offset == 0 && kind_ == MemoryKind::host ? layout_->stencil_for(length) : nullptr;
  }
  // They take the members one by one, so that a Buffer can stay in registers.
  static void pack_elaborately(std::byte* address, const Datatype* layout, MemoryKind kind, Bytes offset, std::byte* to,
                               Bytes length);
  static void unpack_elaborately(std::byte* address, const Datatype* layout, MemoryKind kind, Bytes offset,
                                 const std::byte* from, Bytes length);
  static Buffer reaching(std::byte* address, const Datatype* layout, MemoryKind kind, Bytes end);

  std::byte* address_ = nullptr;
  Bytes size_ = 0;
  const Datatype* layout_ = nullptr;
  MemoryKind kind_ = MemoryKind::host;
};

// Copies packed bytes, whatever the layouts and wherever the memory.
void copy(const Buffer& to, Bytes to_offset, const Buffer& from, Bytes from_offset, Bytes length);
inline void copy(const Buffer& to, const Buffer& from, Bytes length) { copy(to, 0, from, 0, length); }

}  // namespace weft
