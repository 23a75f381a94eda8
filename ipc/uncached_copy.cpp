#include "ipc/uncached_copy.hpp"

#include <algorithm>
#include <cstring>

#include "ipc/copy.hpp"
#include "ipc/prefetch.hpp"
#include "ipc/slot.hpp"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace weft::ipc {
namespace {

// Wider vectors gain nothing: the memory system is the limit.
void write_line(std::byte* to, const std::byte* from) {
#if defined(__SSE2__)
  const auto* in = reinterpret_cast<const __m128i*>(from);
  auto* out = reinterpret_cast<__m128i*>(to);
#pragma GCC unroll 4
  for (unsigned at = 0; at < cache_line / sizeof *in; ++at) _mm_stream_si128(out + at, _mm_loadu_si128(in + at));
#else
  std::memcpy(to, from, cache_line);
#endif
}

}  // namespace

void copy_uncached(std::byte* to, const std::byte* from, std::int64_t length, std::span<const std::byte> wanted) {
  std::int64_t at = 0;
  for (; at + cache_line <= length; at += cache_line) {
    if (at < std::ssize(wanted)) prefetch_to_read(&wanted[at]);
    prefetch_to_read(from + at + 1024);
    write_line(to + at, from + at);
  }
  if (at == length) return;
  std::byte last[cache_line] = {};
  std::memcpy(last, from + at, length - at);
  write_line(to + at, last);
}

void finish_uncached() {
#if defined(__SSE2__)
  _mm_sfence();
#endif
}

void copy_past_caches(std::byte* to, const std::byte* from, std::int64_t length) {
  const std::int64_t before =
      std::min(static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line), length);
  const std::int64_t end = length - (length - before) % cache_line;
  copy(to, from, before);
  copy(to + end, from + end, length - end);
  copy_uncached(to + before, from + before, end - before);
  finish_uncached();
}

}  // namespace weft::ipc
