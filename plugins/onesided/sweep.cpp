#include "plugins/onesided/sweep.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "ipc/uncached_copy.hpp"

namespace weft::onesided {
namespace {

// With their sources, so many bytes about fill a last cache of 32 MiB.
constexpr std::int64_t longest_cached_sweep = 12 << 20;

// Copies to rising addresses. A sweep is likely to be as long as the one before.
struct Sweep {
  const std::byte* end;
  std::int64_t length;
  std::int64_t former_length;
};

constinit thread_local Sweep sweep{};

}  // namespace

void copy_in_sweep(std::byte* to, const std::byte* from, std::int64_t length) {
  if (std::less<const std::byte*>()(to, sweep.end)) sweep.former_length = std::exchange(sweep.length, 0);
  sweep.end = to + length;
  sweep.length += length;
  const bool outgrows_caches = std::max(sweep.length, sweep.former_length) > longest_cached_sweep;
  outgrows_caches ? ipc::copy_past_caches(to, from, length) : ipc::copy_long(to, from, length);
}

}  // namespace weft::onesided
