// Conveyor moves the packed bytes of a device's buffer to or from the host, in order, through two pinned buffers: the
// device works on one while the processor works on the other.
#pragma once

#include <optional>
#include <span>

#include "kernel/datatype/pass.hpp"
#include "kernel/memory/device.hpp"

namespace weft {

class Conveyor {
 public:
  // For the bytes from `offset` up to `end`. Packing reads ahead of next(), and unpacking writes behind it.
  Conveyor(Direction direction, const Buffer& buffer, Bytes offset, Bytes end);

  // Copies the next bytes to the host if it packs, and else from there.
  void convey(const Buffer& host, Bytes offset, Bytes length);
  // Waits until all that it was given to unpack is in place. Nothing may follow.
  void flush();

 private:
  Shuttle& shuttle_for(Bytes chunk);
  // Of the bytes up to `end`, at most a chunk's.
  void start(Bytes chunk, Bytes end);

  Direction direction_;
  Buffer buffer_;
  Ref<const Datatype> layout_;
  Device& device_;
  Bytes first_;
  Bytes length_;
  Bytes done_ = 0;
  std::optional<Shuttle> shuttles_[2];
};

// As weft::copy, where either buffer or both are on a device.
void copy_with_device(const Buffer& to, Bytes to_offset, const Buffer& from, Bytes from_offset, Bytes length);

}  // namespace weft
