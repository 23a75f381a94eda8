// A memcpy that makes no call for the few bytes that ride in a frame, and has no slow alignments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::ipc {

// Copies `length` bytes, from Width to twice Width, as two moves that may overlap.
template <std::int64_t Width>
[[gnu::always_inline]] inline void copy_ends(std::byte* to, const std::byte* from, std::int64_t length) {
  std::memcpy(to, from, Width);
  std::memcpy(to + length - Width, from + length - Width, Width);
}

// Beyond this, memcpy uses the processor's string move.
constexpr std::int64_t longest_plain_copy = 2048;

// A compiler that knows a bound on the length would put a string move in place of the call.
[[gnu::always_inline]] inline void copy_by_library(std::byte* to, const std::byte* from, std::int64_t length) {
  asm("" : "+r"(length));
  std::memcpy(to, from, length);
}

void copy_long(std::byte* to, const std::byte* from, std::int64_t length);

[[gnu::always_inline]] inline void copy(std::byte* to, const std::byte* from, std::int64_t length) {
  if (length >= 8 && length <= 16) {
    copy_ends<8>(to, from, length);
  } else if (length > 64) {
    length <= longest_plain_copy ? copy_by_library(to, from, length) : copy_long(to, from, length);
  } else if (length > 32) {
    copy_ends<32>(to, from, length);
  } else if (length > 16) {
    copy_ends<16>(to, from, length);
  } else if (length >= 4) {
    copy_ends<4>(to, from, length);
  } else if (length >= 2) {
    copy_ends<2>(to, from, length);
  } else if (length == 1) {
    *to = *from;
  }
}

// At least a cache line.
void copy_long_across_cores(std::byte* to, const std::byte* from, std::int64_t length);

// For bytes whose source or target is probably in another core's caches.
[[gnu::always_inline]] inline void copy_across_cores(std::byte* to, const std::byte* from, std::int64_t length) {
  if (length <= 1024) [[likely]] {
    copy(to, from, length);
  } else {
    copy_long_across_cores(to, from, length);
  }
}

}  // namespace weft::ipc
