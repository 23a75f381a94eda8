#include "kernel/memory/heap.hpp"
#include "kernel/messaging/node.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/offer/tables.hpp"

namespace weft {
namespace {

void* allocate(Bytes size, Bytes alignment) noexcept {
  void* memory = nullptr;
  serve([&]() -> Result<> {
    memory = WEFT_TRY(heap::allocate(heap::Use::window, size, alignment));
    return {};
  });
  return memory;
}

void release(void* memory) noexcept {
  serve([&] { return heap::release(heap::Use::window, memory); });
}

void* reach(const weft_heap_place* place) noexcept {
  void* memory = nullptr;
  serve([&] {
    memory = heap::reach(*place);
    return Result<>();
  });
  return memory;
}

int has_ended(weft_peer peer) noexcept {
  return Node::is_alive({JobId{peer.job}, static_cast<Rank>(peer.rank)}) ? 0 : 1;
}

}  // namespace

const weft_heap_services heap_services{.size = sizeof(weft_heap_services),
                                       .allocate = allocate,
                                       .release = release,
                                       .locate = heap::locate,
                                       .reach = reach,
                                       .has_ended = has_ended};

}  // namespace weft
