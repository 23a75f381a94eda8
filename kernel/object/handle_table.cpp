#include "kernel/object/handle_table.hpp"

#include <cstdlib>
#include <new>

namespace weft {

using handles::page_slots;
using handles::slot_count;

HandleSlots::Slot& HandleSlots::slot(std::uint32_t index) {
  std::atomic<Slot*>& page = pages_[handles::page_of(index)];
  if (page.load(std::memory_order_relaxed) == nullptr) {
    // calloc leaves a block of twice this size untouched, and the rest of it takes no memory.
    auto* slots = static_cast<Slot*>(std::calloc(2 * page_slots, sizeof(Slot)));
    if (slots == nullptr) throw std::bad_alloc();
    page.store(slots, std::memory_order_release);
  }
  return page.load(std::memory_order_relaxed)[handles::place_of(index)];
}

Result<Handle> HandleSlots::publish(Object& object) {
  if (object.predefined_) return object.handle_;
  const std::lock_guard lock(mutex_);
  if (object.holders_ == 0) {
    if (first_free_ == 0) {
      const std::uint32_t index = page_slots + used_;
      if (index == slot_count) return fail(MPI_ERR_NO_MEM, "{} objects of this kind are in use; free some", used_);
      slot(index).handle = Handle{index};
      first_free_ = index;
      ++used_;
    }
    Slot& taken = slot(first_free_);
    first_free_ = taken.next_free;
    taken.object = &object;
    object.handle_ = taken.handle;
    intrusive_ptr_add_ref(&object);
  }
  ++object.holders_;
  return object.handle_;
}

void HandleSlots::withdraw(Object& object) {
  if (object.predefined_) return;
  {
    const std::lock_guard lock(mutex_);
    if (--object.holders_ > 0) return;
    const auto handle = static_cast<std::uint32_t>(std::exchange(object.handle_, Handle::none));
    slot(handle % slot_count) = {nullptr, handles::successor(Handle{handle}), first_free_};
    first_free_ = handle % slot_count;
  }
  intrusive_ptr_release(&object);
}

void HandleSlots::substitute(Object& former, Object& object) {
  {
    const std::lock_guard lock(mutex_);
    object.handle_ = std::exchange(former.handle_, Handle::none);
    object.holders_ = std::exchange(former.holders_, 0);
    slot(static_cast<std::uint32_t>(object.handle_) % slot_count).object = &object;
    intrusive_ptr_add_ref(&object);
  }
  intrusive_ptr_release(&former);
}

std::vector<Ref<Object>> HandleSlots::published() {
  std::vector<Ref<Object>> objects;
  const std::lock_guard lock(mutex_);
  objects.reserve(used_);
  for (std::uint32_t index = page_slots; index < page_slots + used_; ++index) {
    if (Object* object = slot(index).object) objects.emplace_back(object);
  }
  return objects;
}

void HandleSlots::predefine(Handle handle, Object* object) {
  if (object != nullptr) {
    object->handle_ = handle;
    object->predefined_ = true;
  }
  predefined_.at(static_cast<std::uint32_t>(handle)).store(object, std::memory_order_release);
}

}  // namespace weft
