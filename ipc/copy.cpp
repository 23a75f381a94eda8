#include "ipc/copy.hpp"

#include <algorithm>

#include "ipc/prefetch.hpp"
#include "ipc/slot.hpp"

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

void copy_long_from_afar(std::byte* to, const std::byte* from, std::int64_t length) {
  // The processor's own prefetching takes until the end of a frame to get up to speed.
  constexpr std::int64_t longest_frame = 32 << 10;
  constexpr std::int64_t lead = 1024;
  if (length > longest_frame) return copy_long(to, from, length);
  std::int64_t at = 0;
  for (; at + lead + cache_line <= length; at += cache_line) {
    prefetch_to_read(from + at + lead);
    prefetch_to_write(to + at + lead);
    std::memcpy(to + at, from + at, cache_line);
  }
  std::memcpy(to + at, from + at, length - at);
}

}  // namespace weft::ipc
