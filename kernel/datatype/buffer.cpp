#include "kernel/datatype/buffer.hpp"

#include <algorithm>
#include <array>

#include "kernel/memory/conveyor.hpp"

namespace weft {

Buffer Buffer::part(Bytes offset, Bytes length) const {
  if (length == 0) return {};
  if (layout_ == nullptr) return {address_ + offset, length, kind_};
  const Address first = address_of(address_) + offset / layout_->size() * layout_->extent();
  return {pointer_to(first), length / layout_->size(), *layout_, kind_};
}

Buffer Buffer::reaching(std::byte* address, const Datatype* layout, MemoryKind kind, Bytes end) {
  Buffer buffer(address, end, kind);
  buffer.layout_ = layout;
  return buffer;
}

void Buffer::pack_elaborately(std::byte* address, const Datatype* layout, MemoryKind kind, Bytes offset, std::byte* to,
                              Bytes length) {
  if (kind == MemoryKind::host) return layout->pack(address, offset, to, length);
  copy_with_device({to, length}, 0, reaching(address, layout, kind, offset + length), offset, length);
}

void Buffer::unpack_elaborately(std::byte* address, const Datatype* layout, MemoryKind kind, Bytes offset,
                                const std::byte* from, Bytes length) {
  if (kind == MemoryKind::host) return layout->unpack(address, offset, from, length);
  copy_with_device(reaching(address, layout, kind, offset + length), offset, {from, length}, 0, length);
}

void copy(const Buffer& to, Bytes to_offset, const Buffer& from, Bytes from_offset, Bytes length) {
  if (to.plain()) return from.pack(from_offset, to.address() + to_offset, length);
  if (from.plain()) return to.unpack(to_offset, from.address() + from_offset, length);
  if (to.on_device() || from.on_device()) return copy_with_device(to, to_offset, from, from_offset, length);
  std::array<std::byte, staging_size> staging;
  for (Bytes done = 0; done < length; done += staging_size) {
    const Bytes part = std::min(staging_size, length - done);
    from.pack(from_offset + done, staging.data(), part);
    to.unpack(to_offset + done, staging.data(), part);
  }
}

}  // namespace weft
