// PayloadWriter fills the payloads of one channel's frames, through the caches or past them as proves quicker.
#pragma once

#include "ipc/chooser.hpp"
#include "ipc/ring.hpp"
#include "kernel/datatype/buffer.hpp"

namespace weft {

class PayloadWriter {
 public:
  // The fence after an uncached copy takes as long as a cached copy of this much.
  static constexpr Bytes shortest_uncached = 1 << 10;

  // `incoming` is the ring, if any, that the peer may be filling at the same time.
  [[gnu::always_inline]] void write(std::byte* payload, const Buffer& from, Bytes offset, Bytes length,
                                    ipc::RingReader* incoming = nullptr) {
    if (length < shortest_uncached) {
      from.pack(offset, payload, length);
    } else {
      write_long(payload, from, offset, length, incoming);
    }
  }

 private:
  void write_long(std::byte* payload, const Buffer& from, Bytes offset, Bytes length, ipc::RingReader* incoming);

  ipc::ChooserBySize<shortest_uncached, 4> choosers_;
};

}  // namespace weft
