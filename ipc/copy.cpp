#include "ipc/copy.hpp"

#include <algorithm>

#include "ipc/prefetch.hpp"
#include "ipc/slot.hpp"
#include "ipc/string_move.hpp"

namespace weft::ipc {

namespace {

constexpr std::int64_t write_lead = 512;
// From here on, a string move has made up for its slow start on any processor.
constexpr std::int64_t longest_loop = 32 << 10;

// It starts at once, and keeps more misses in flight than an older processor's string move does.
[[gnu::always_inline]] inline void copy_lines(std::byte* to, const std::byte* from, std::int64_t length) {
  using Vector [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = char;
  // A store that straddles two lines costs more than such a load.
  std::int64_t at = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
  copy(to, from, at);
  for (; at + cache_line <= length; at += cache_line) {
    if (at + write_lead < length) prefetch_to_write(to + at + write_lead);
    const Vector low = reinterpret_cast<const Vector*>(from + at)[0];
    const Vector high = reinterpret_cast<const Vector*>(from + at)[1];
    reinterpret_cast<Vector*>(to + at)[0] = low;
    reinterpret_cast<Vector*>(to + at)[1] = high;
  }
  copy(to + at, from + at, length - at);
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] void copy_lines_avx2(std::byte* to, const std::byte* from, std::int64_t length) {
  copy_lines(to, from, length);
}

// It is quickest from the start of a line, which needs a source that lies as its target does.
void move_string(std::byte* to, const std::byte* from, std::int64_t length) {
  const auto before = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line);
  if (before != 0) std::memcpy(to, from, cache_line);
  to += before;
  from += before;
  length -= before;
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
}
#endif

}  // namespace

void copy_long(std::byte* to, const std::byte* from, std::int64_t length) {
#if defined(__x86_64__)
  if (string_move_is_best()) return move_string(to, from, length);
#endif
  // Zen 3 runs the string move ten times slower when the target lies a few bytes past the source within a page, as a
  // block from malloc does past a payload.
  constexpr std::int64_t piece = longest_plain_copy;
  const auto past = (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) % 4096;
  if (past == 0 || past >= 32) {
    std::memcpy(to, from, length);
    return;
  }
  for (std::int64_t at = 0; at < length; at += piece) std::memcpy(to + at, from + at, std::min(piece, length - at));
}

void copy_long_across_cores(std::byte* to, const std::byte* from, std::int64_t length) {
#if defined(__x86_64__)
  if (string_move_is_best()) return move_string(to, from, length);
  if (length <= longest_loop && __builtin_cpu_supports("avx2")) return copy_lines_avx2(to, from, length);
#endif
  length <= longest_loop ? copy_lines(to, from, length) : copy_long(to, from, length);
}

}  // namespace weft::ipc
