#include "kernel/messaging/payload_writer.hpp"

#include "ipc/uncached_copy.hpp"
#include "kernel/messaging/channel.hpp"

namespace weft {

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

}  // namespace weft
