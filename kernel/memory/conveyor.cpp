#include "kernel/memory/conveyor.hpp"

#include <algorithm>

namespace weft {
namespace {

constexpr Bytes room = Shuttle::room;

}  // namespace

Conveyor::Conveyor(Direction direction, const Buffer& buffer, Bytes offset, Bytes end)
    : direction_(direction),
      buffer_(buffer),
      layout_(buffer.layout()),
      device_(Device::of(buffer)),
      first_(offset),
      length_(end - offset) {
  if (direction == Direction::unpack) return;
  start(0, length_);
  start(1, length_);
}

Shuttle& Conveyor::shuttle_for(Bytes chunk) {
  std::optional<Shuttle>& shuttle = shuttles_[chunk % 2];
  return shuttle ? *shuttle : shuttle.emplace(device_);
}

void Conveyor::start(Bytes chunk, Bytes end) {
  const Bytes length = std::min(end - chunk * room, room);
  if (length <= 0) return;
  Shuttle& shuttle = shuttle_for(chunk);
  if (direction_ == Direction::pack) {
    shuttle.start_copy(shuttle.pinned(), 0, buffer_, first_ + chunk * room, length);
  } else {
    shuttle.start_copy(buffer_, first_ + chunk * room, shuttle.pinned(), 0, length);
  }
}

void Conveyor::convey(const Buffer& host, Bytes offset, Bytes length) {
  for (Bytes part = 0; length > 0; offset += part, length -= part) {
    const Bytes chunk = done_ / room;
    part = std::min(length, room - done_ % room);
    Shuttle& shuttle = shuttle_for(chunk);
    shuttle.wait();
    std::byte* const pinned = shuttle.pinned().address() + done_ % room;
    const bool packs = direction_ == Direction::pack;
    packs ? host.unpack(offset, pinned, part) : host.pack(offset, pinned, part);
    done_ += part;
    if (done_ % room == 0) packs ? start(chunk + 2, length_) : start(chunk, done_);
  }
}

void Conveyor::flush() {
  start(done_ / room, done_);
  for (std::optional<Shuttle>& shuttle : shuttles_) shuttle.reset();
}

void copy_with_device(const Buffer& to, Bytes to_offset, const Buffer& from, Bytes from_offset, Bytes length) {
  if (length == 0) return;
  if (!to.on_device()) {
    return Conveyor(Direction::pack, from, from_offset, from_offset + length).convey(to, to_offset, length);
  }
  if (from.on_device()) {
    Device& device = Device::of(from);
    if ((to.layout() == nullptr && from.layout() == nullptr) || &Device::of(to) == &device) {
      return Shuttle(device).start_copy(to, to_offset, from, from_offset, length);
    }
  }
  Conveyor conveyor(Direction::unpack, to, to_offset, to_offset + length);
  conveyor.convey(from, from_offset, length);
  conveyor.flush();
}

}  // namespace weft
