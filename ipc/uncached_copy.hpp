// A copy that writes to memory past the caches. Between cores that share no cache, it is twice as fast as taking each
// line from the reader and having the reader fetch it back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::ipc {

// `to` is the start of a cache line, and the rest of the last line may be overwritten. Writing leaves the path from
// memory idle, so it fetches `wanted` meanwhile.
void copy_uncached(std::byte* to, const std::byte* from, std::int64_t length, std::span<const std::byte> wanted = {});
// Orders such copies before the stores that follow.
void finish_uncached();
// Both of those, for any alignment.
void copy_past_caches(std::byte* to, const std::byte* from, std::int64_t length);

}  // namespace weft::ipc
