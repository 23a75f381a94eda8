#include "kernel/sharing/services.hpp"

#include "kernel/control/topology.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/sharing/neighbour.hpp"
#include "kernel/sharing/shared_segment.hpp"

namespace weft {
namespace {

ProcessName name_of(weft_peer peer) { return {JobId{peer.job}, static_cast<Rank>(peer.rank)}; }

weft_segment* create(Bytes size, weft_ticket* ticket) noexcept {
  auto segment = SharedSegment::create(size);
  if (!segment) return nullptr;
  *ticket = (*segment)->ticket();
  return segment->release();
}

weft_segment* attach(weft_ticket ticket) noexcept { return SharedSegment::attach(ticket).take().release(); }

void wait(std::uint64_t context, int (*done)(void*), void* argument) {
  wait_until(1U << lane_of(Context{context}), [&] { return done(argument) != 0; });
}

void locate(std::int32_t* cache, std::int32_t* memory) noexcept {
  *cache = *memory = -1;
  for (const HardwareLevel& level : hardware_levels().take()) {
    if (level.type == "L3Cache") *cache = level.instance;
    if (level.type == "NUMANode") *memory = level.instance;
  }
}

}  // namespace

constinit const weft_sharing_services sharing_services{
    .size = sizeof(weft_sharing_services),
    .create = create,
    .attach = attach,
    .address = [](const weft_segment* segment) -> void* { return static_cast<const SharedSegment*>(segment)->base(); },
    .withdraw = [](weft_segment* segment) { static_cast<SharedSegment*>(segment)->withdraw(); },
    .release = [](weft_segment* segment) { delete static_cast<SharedSegment*>(segment); },
    .wait = wait,
    .wake = [](weft_peer peer, std::uint64_t context) { wake_neighbour(name_of(peer), lane_of(Context{context})); },
    .crowded = []() -> int { return sharing_core() ? 1 : 0; },
    .read =
        [](weft_peer peer, void* to, std::uint64_t from, Bytes length) {
          return read_neighbour(name_of(peer), static_cast<std::byte*>(to), from, length) ? 0 : -1;
        },
    .write =
        [](weft_peer peer, std::uint64_t to, const void* from, Bytes length) {
          return write_neighbour(name_of(peer), to, static_cast<const std::byte*>(from), length) ? 0 : -1;
        },
    .locate = locate,
};

}  // namespace weft
