#include "ipc/copy.hpp"

#include <algorithm>

namespace weft::ipc {

void copy_long(std::byte* to, const std::byte* from, std::int64_t length) {
  // From 2 KiB on, memcpy uses the processor's string move. Zen 3 runs that ten times slower when the target lies a
  // few bytes past the source within a page, as a block from malloc does past a payload.
  constexpr std::int64_t piece = 2048;
  const auto past = (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) % 4096;
  if (length <= piece || past == 0 || past >= 32) {
    std::memcpy(to, from, length);
    return;
  }
  for (std::int64_t at = 0; at < length; at += piece) std::memcpy(to + at, from + at, std::min(piece, length - at));
}

}  // namespace weft::ipc
