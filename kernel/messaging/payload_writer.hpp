// PayloadWriter fills the payloads of one channel's frames, through the caches or past them as proves quicker.
#pragma once

#include "ipc/chooser.hpp"
#include "ipc/string_move.hpp"
#include "kernel/datatype/buffer.hpp"

namespace weft {

class Channel;

class PayloadWriter {
 public:
  // The fence after an uncached copy takes as long as a cached copy of this much.
  static constexpr Bytes shortest_uncached = 1 << 10;

  // A tray is always quick to fill, so timing that would hide what its reader pays. Trials therefore use the ring, and
  // where the cores prove far enough apart for uncached copies, only a string move gains from a tray.
  [[gnu::always_inline]] bool wants_tray(Bytes length) {
    return length >= shortest_uncached && (choosers_[length].rests_on_usual() || ipc::string_move_is_best());
  }

  // `incoming` is the channel, if any, whose peer may be writing at the same time.
  [[gnu::always_inline]] void write(std::byte* payload, const Buffer& from, Bytes offset, Bytes length,
                                    Channel* incoming = nullptr) {
    if (length < shortest_uncached) {
      from.pack(offset, payload, length);
    } else {
      write_long(payload, from, offset, length, incoming);
    }
  }

  // For the host's memory with a layout, and no more than the stage holds.
  void write_by_stage(std::byte* payload, const Buffer& from, Bytes offset, Bytes length, std::byte* stage);

 private:
  void write_long(std::byte* payload, const Buffer& from, Bytes offset, Bytes length, Channel* incoming);

  ipc::ChooserBySize<shortest_uncached, 4> choosers_;
};

}  // namespace weft
