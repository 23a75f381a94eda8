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
    Request* page = pages_[handles::page_of(handle)].load(std::memory_order_acquire);
    if (page == nullptr) return nullptr;
    Request* request = &page[handles::place_of(handle)];
    return static_cast<std::uintptr_t>(request->handle) == handle ? request : nullptr;
  }
  // The same for a handle that may name any lane's request, of which only `lane` can be read without that lane's lock.
  static Request* find_in(const Lane& lane, Handle handle) {
    const auto index = static_cast<std::uint32_t>(handle);
    Request* page = pages_[handles::page_of(index)].load(std::memory_order_acquire);
    return page != nullptr && page->lane == &lane ? find(index) : nullptr;
  }
  static Request& at(Handle handle) {
    const auto index = static_cast<std::uint32_t>(handle);
    return pages_[handles::page_of(index)].load(std::memory_order_relaxed)[handles::place_of(index)];
  }

  bool has_spare() const { return free_ != nullptr; }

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
    request.handle = handles::successor(request.handle);
    request.flags.kind = Request::Kind::free;
    request.links[0].next = free_;
    free_ = &request;
  }

  // Visits the free ones too.
  template <class Visit>
  void for_each(Visit visit) {
    for (const std::uint32_t page : own_pages_) {
      const std::uint32_t first = page * handles::page_slots;
      const std::uint32_t end = page == own_pages_.back() ? unused_ : first + handles::page_slots;
      for (std::uint32_t index = first; index < end; ++index) visit(at(Handle{index}));
    }
  }

 private:
  void grow(Lane& lane);

  static std::array<std::atomic<Request*>, handles::page_count> pages_;
  Request* free_ = nullptr;
  std::uint32_t unused_ = 0;  // the index of the next request that has never been used, unless that begins a page
  std::vector<void*> blocks_;
  std::vector<std::uint32_t> own_pages_;
};

}  // namespace weft
