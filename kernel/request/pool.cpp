#include "kernel/request/pool.hpp"

#include <cstdlib>
#include <memory>
#include <new>

namespace weft {
namespace {

using handles::page_count;
using handles::page_slots;

constinit std::atomic<std::uint32_t> pages_made = 0;

}  // namespace

constinit std::array<std::atomic<Request*>, page_count> RequestPool::pages_{};

void RequestPool::grow(Lane& lane) {
  if (unused_ % page_slots == 0) {
    constexpr std::uint32_t first_page = static_cast<std::uint32_t>(finished_send) / page_slots + 1;
    const std::uint32_t page = first_page + pages_made++;
    // Zeroed, so that no handle finds a request that was never used, and large enough for calloc to touch none of it.
    std::size_t space = (page_slots + 1) * sizeof(Request);
    void* block = page < page_count ? blocks_.emplace_back(std::calloc(space, 1)) : nullptr;
    if (block == nullptr) throw std::bad_alloc();
    pages_[page] = static_cast<Request*>(std::align(alignof(Request), page_slots * sizeof(Request), block, space));
    own_pages_.push_back(page);
    unused_ = page * page_slots;
  }
  const Handle handle{unused_++};
  free_ = new (&at(handle)) Request();
  free_->handle = handle;
  free_->lane = &lane;
}

}  // namespace weft
