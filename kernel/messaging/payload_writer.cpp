#include "kernel/messaging/payload_writer.hpp"

#include "ipc/uncached_copy.hpp"
#include "kernel/messaging/channel.hpp"

namespace weft {
namespace {

// The uncached stores of one step drain while the next is packed. Half or twice as long a step gains less.
constexpr Bytes packing_step = 2 << 10;

void pack_past_caches(std::byte* payload, const Buffer& from, Bytes offset, Bytes length, std::byte* stage) {
  // A step that ends within a short element would take the slow way through it twice.
  const Bytes unit = from.layout()->size() <= packing_step / 8 ? from.layout()->size() : 1;
  const Bytes step = packing_step / unit * unit;
  Bytes written = 0;
  for (Bytes packed = 0, goal = step - offset % unit; packed < length; goal += step) {
    const Bytes end = length - goal < step / 2 ? length : goal;
    from.pack(offset + packed, stage + packed, end - packed);
    packed = end;
    const Bytes ready = end == length ? end : end - end % ipc::cache_line;
    ipc::copy_uncached(payload + written, stage + written, ready - written);
    written = ready;
  }
  ipc::finish_uncached();
}

}  // namespace

void PayloadWriter::write_long(std::byte* payload, const Buffer& from, Bytes offset, Bytes length, Channel* incoming) {
  if (!from.plain()) return from.pack(offset, payload, length);
  choosers_[length].write(length, [&](ipc::Chooser::Choice choice) {
    if (choice.other) {
      const bool fetches = incoming != nullptr && length >= ipc::Ring::long_payload && !choice.timed;
      ipc::copy_uncached(payload, from.address() + offset, length,
                         fetches ? incoming->look_ahead() : std::span<const std::byte>{});
      ipc::finish_uncached();
    } else {
      ipc::copy_across_cores(payload, from.address() + offset, length);
    }
  });
}

void PayloadWriter::write_by_stage(std::byte* payload, const Buffer& from, Bytes offset, Bytes length,
                                   std::byte* stage) {
  choosers_[length].write(length, [&](ipc::Chooser::Choice choice) {
    if (choice.other) return pack_past_caches(payload, from, offset, length, stage);
    from.pack(offset, stage, length);
    ipc::copy_across_cores(payload, stage, length);
  });
}

}  // namespace weft
