// Copies to and from memory that is mapped. A thread that sweeps over more of it than the caches hold writes past them,
// which spares it reading each line first.
#pragma once

#include "ipc/copy.hpp"

namespace weft::onesided {

// The fence after an uncached copy is lost in one this long.
constexpr std::int64_t shortest_in_sweep = 32 << 10;

void copy_in_sweep(std::byte* to, const std::byte* from, std::int64_t length);

[[gnu::always_inline]] inline void copy_mapped(std::byte* to, const std::byte* from, std::int64_t length) {
  length < shortest_in_sweep ? ipc::copy(to, from, length) : copy_in_sweep(to, from, length);
}

}  // namespace weft::onesided
