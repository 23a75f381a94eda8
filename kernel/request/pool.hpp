// RequestPool holds one lane's requests. A handle leads to its request with no lock, and goes stale on release.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "kernel/request/request.hpp"

namespace weft {

class RequestPool {
 public:
  // The handle of every send that finished in the call that started it. No request stands behind it.
  static constexpr Handle finished_send{4096};

  // Null if the handle is stale or was never one.
  static Request* find(std::uintptr_t handle) {
    Request* page = pages_[handle / page_size % page_count].load(std::memory_order_acquire);
    if (page == nullptr) return nullptr;
    Request* request = &page[handle % page_size];
    return static_cast<std::uintptr_t>(request->handle) == handle ? request : nullptr;
  }
  // The same for a handle that may name any lane's request, of which only `lane` can be read without that lane's lock.
  static Request* find_in(const Lane& lane, Handle handle) {
    const auto index = static_cast<std::uint32_t>(handle);
    Request* page = pages_[index / page_size % page_count].load(std::memory_order_acquire);
    return page != nullptr && page->lane == &lane ? find(index) : nullptr;
  }
  static Request& at(Handle handle) {
    const auto index = static_cast<std::uint32_t>(handle);
    return pages_[index / page_size % page_count].load(std::memory_order_relaxed)[index % page_size];
  }

  [[gnu::always_inline]] Request& take(Lane& lane, Request::Kind kind) {
    if (free_ == nullptr) [[unlikely]] {
      grow(lane);
    }
    Request& request = *free_;
    free_ = request.links[0].next;
    request.flags = {kind};
    request.set_done(false);
    return request;
  }

  [[gnu::always_inline]] void give_back(Request& request) {
    request.handle = Handle{(static_cast<std::uint32_t>(request.handle) + page_size * page_count) & handle_mask};
    request.flags.kind = Request::Kind::free;
    request.links[0].next = free_;
    free_ = &request;
  }

 private:
  // Like every handle: 24 bits of index and 7 of generation.
  static constexpr std::uint32_t page_size = 4096;
  static constexpr std::uint32_t page_count = (1 << 24) / page_size;
  static constexpr std::uint32_t handle_mask = 0x7fffffff;

  void grow(Lane& lane);

  static std::array<std::atomic<Request*>, page_count> pages_;
  Request* free_ = nullptr;
  std::uint32_t unused_ = 0;  // the index of the next request that has never been used, unless that begins a page
  std::vector<void*> blocks_;
};

}  // namespace weft
