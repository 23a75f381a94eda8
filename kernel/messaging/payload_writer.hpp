// PayloadWriter fills the payloads of one channel's frames, through the caches or past them as proves quicker.
#pragma once

#include "ipc/chooser.hpp"
#include "kernel/datatype/buffer.hpp"

namespace weft {

class Channel;

class PayloadWriter {
 public:
  // The fence after an uncached copy takes as long as a cached copy of this much.
  static constexpr Bytes shortest_uncached = 1 << 10;

  // `incoming` is the channel, if any, whose peer may be writing at the same time.
  [[gnu::always_inline]] void write(std::byte* payload, const Buffer& from, Bytes offset, Bytes length,
                                    Channel* incoming = nullptr) {
    if (length < shortest_uncached) {
      from.pack(offset, payload, length);
    } else {
      write_long(payload, from, offset, length, incoming);
    }
  }

 private:
  void write_long(std::byte* payload, const Buffer& from, Bytes offset, Bytes length, Channel* incoming);

  ipc::ChooserBySize<shortest_uncached, 4> choosers_;
};

}  // namespace weft
