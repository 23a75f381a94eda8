#include "kernel/messaging/payload_writer.hpp"

#include <algorithm>
#include <array>
#include <atomic>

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

// Waits until this thread's stores have left the processor.
void drain_stores() {
  static thread_local std::atomic<int> word;
  word.exchange(0);
}

}  // namespace

void PayloadWriter::write_long(std::byte* payload, const Buffer& from, Bytes offset, Bytes length,
                               ipc::RingReader* incoming) {
  Chooser& chooser = choosers_[length];
  const Chooser::Choice choice = chooser.next();
  const ipc::Nanoseconds start = choice.timed ? (drain_stores(), ipc::now()) : 0;
  if (choice.other) {
    const bool fetches = incoming != nullptr && length >= ipc::Ring::long_payload && !choice.timed;
    pack_uncached(payload, from, offset, length, fetches ? incoming->look_ahead() : std::span<const std::byte>{});
  } else if (from.plain()) {
    ipc::copy_across_cores(payload, from.address() + offset, length);
  } else {
    from.pack(offset, payload, length);
  }
  if (!choice.timed) return;
  drain_stores();
  chooser.record(choice, {length, ipc::now() - start});
}

}  // namespace weft
