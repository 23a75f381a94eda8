#include "kernel/messaging/working_set.hpp"

#include <algorithm>
#include <array>

namespace weft::working_set {
namespace {

// More than a core's share of the last cache of any server.
constexpr Bytes cache_share = 15 << 20;

struct Use {
  const std::byte* address;
  Bytes length;
};

constinit thread_local std::array<Use, 8> latest_uses{};  // the newest first
constinit thread_local Bytes distinct_bytes = 0;

}  // namespace

void note(const Buffer& buffer, Bytes length) {
  if (length < shortest) return;
  std::shift_right(latest_uses.begin(), latest_uses.end(), 1);
  latest_uses[0] = {buffer.address(), length};
  distinct_bytes = 0;
  for (const Use& use : latest_uses) {
    if (std::ranges::find(latest_uses, use.address, &Use::address) == &use) distinct_bytes += use.length;
  }
}

bool outgrows_caches() { return distinct_bytes > cache_share; }

}  // namespace weft::working_set
