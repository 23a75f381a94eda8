#include "kernel/datatype/buffer.hpp"

#include <algorithm>
#include <array>

namespace weft {

void copy(const Buffer& to, const Buffer& from, Bytes length) {
  if (to.plain()) return from.pack(0, to.address(), length);
  if (from.plain()) return to.unpack(0, from.address(), length);
  std::array<std::byte, staging_size> staging;
  for (Bytes done = 0; done < length; done += staging_size) {
    const Bytes part = std::min(staging_size, length - done);
    from.pack(done, staging.data(), part);
    to.unpack(done, staging.data(), part);
  }
}

}  // namespace weft
