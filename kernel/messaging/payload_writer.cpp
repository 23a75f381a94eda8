#include "kernel/messaging/payload_writer.hpp"

#include <algorithm>
#include <array>

#include "ipc/uncached_copy.hpp"

namespace weft {
namespace {

void pack_uncached(std::byte* payload, const Buffer& from, Bytes offset, Bytes length,
                   std::span<const std::byte> wanted) {
  if (from.plain()) {
    ipc::copy_uncached(payload, from.address() + offset, length, wanted);
  } else {
    std::array<std::byte, 4096> packed;
    for (Bytes at = 0; at < length; at += std::ssize(packed)) {
      const Bytes part = std::min(length - at, std::ssize(packed));
      from.pack(offset + at, packed.data(), part);
      ipc::copy_uncached(payload + at, packed.data(), part);
    }
  }
  ipc::finish_uncached();
}

}  // namespace

void PayloadWriter::write_long(std::byte* payload, const Buffer& from, Bytes offset, Bytes length,
                               ipc::RingReader* incoming) {
  if (from.on_device()) return from.pack(offset, payload, length);
  choosers_[length].write(length, [&](ipc::Chooser::Choice choice) {
    if (choice.other) {
      const bool fetches = incoming != nullptr && length >= ipc::Ring::long_payload && !choice.timed;
      pack_uncached(payload, from, offset, length, fetches ? incoming->look_ahead() : std::span<const std::byte>{});
    } else if (from.plain()) {
      ipc::copy_across_cores(payload, from.address() + offset, length);
    } else {
      from.pack(offset, payload, length);
    }
  });
}

}  // namespace weft
