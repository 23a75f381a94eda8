// HandleTable turns the handles of one kind of object into the objects, and tells a stale handle from a live one.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "kernel/error/result.hpp"
#include "kernel/object/object.hpp"

namespace weft {

class HandleSlots {
 public:
  // The standard's handles are all below this. They have an array of their own, and the first page is never made.
  static constexpr std::uint32_t predefined_limit = 1024;

  // Takes no lock: pages never move.
  Object* find(std::uintptr_t handle) const {
    if (handle < predefined_limit) [[likely]] {
      return predefined_[handle].load(std::memory_order_acquire);
    }
    const Slot* page = pages_[handles::page_of(handle)].load(std::memory_order_acquire);
    if (page == nullptr) return nullptr;
    const Slot& slot = page[handles::place_of(handle)];
    return static_cast<std::uintptr_t>(slot.handle) == handle ? slot.object : nullptr;
  }

  // Gives the program one more hold on the object's handle, making the handle if there is none.
  Result<Handle> publish(Object& object);
  // Ends one hold. The last makes the handle stale and drops the table's reference.
  void withdraw(Object& object);
  // Passes the handle of an object on to another, which has none.
  void substitute(Object& former, Object& object);
  // Binds a standard handle to an object whose references are not counted. A null object unbinds it.
  void predefine(Handle handle, Object* object);

 protected:
  std::vector<Ref<Object>> published();

 private:
  struct Slot {
    Object* object;
    Handle handle;
    std::uint32_t next_free;
  };

  Slot& slot(std::uint32_t index);

  std::array<std::atomic<Object*>, predefined_limit> predefined_{};
  std::array<std::atomic<Slot*>, handles::page_count> pages_{};
  std::mutex mutex_;
  std::uint32_t first_free_ = 0;
  std::uint32_t used_ = 0;  // slots ever taken from the second page on
};

template <class T>
class HandleTable : public HandleSlots {
 public:
  using Element = T;

  T* find(std::uintptr_t handle) const { return static_cast<T*>(HandleSlots::find(handle)); }

  // The objects that the program holds handles to, the predefined ones aside.
  std::vector<Ref<T>> published() {
    std::vector<Ref<T>> objects;
    for (const Ref<Object>& object : HandleSlots::published()) objects.emplace_back(static_cast<T*>(object.get()));
    return objects;
  }
};

}  // namespace weft
