#include "kernel/request/pool.hpp"

#include <new>

namespace weft {
namespace {

constinit std::atomic<std::uint32_t> pages_made = 0;

}  // namespace

constinit std::array<std::atomic<Request*>, RequestPool::page_count> RequestPool::pages_{};

void RequestPool::grow(Lane& lane) {
  constexpr std::uint32_t first_page = static_cast<std::uint32_t>(finished_send) / page_size + 1;
  const std::uint32_t page = first_page + pages_made++;
  if (page >= page_count) throw std::bad_alloc();
  auto* requests = new Request[page_size]();
  for (std::uint32_t index = page_size; index-- > 0;) {
    requests[index].handle = Handle{page * page_size + index};
    requests[index].lane = &lane;
    requests[index].links[0].next = std::exchange(free_, &requests[index]);
  }
  pages_[page].store(requests, std::memory_order_release);
}

}  // namespace weft
