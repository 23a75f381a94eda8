// Object is the base of everything that a program can hold a handle to, requests aside.
#pragma once

#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <utility>

namespace weft {

// The same 31-bit number in every binding. Predefined objects have their standard ABI values, below 4096.
enum class Handle : std::uint32_t { none = 0 };

// A handle is a slot's index in the low 24 bits, and that slot's generation in the 7 above them: Fortran holds handles
// in signed integers. Slots are kept in pages.
namespace handles {
constexpr std::uint32_t page_slots = 4096;
constexpr std::uint32_t page_count = 4096;
constexpr std::uint32_t slot_count = page_slots * page_count;

constexpr std::uint32_t page_of(std::uintptr_t handle) { return handle / page_slots % page_count; }
constexpr std::uint32_t place_of(std::uintptr_t handle) { return handle % page_slots; }
constexpr Handle successor(Handle handle) {
  return Handle{(static_cast<std::uint32_t>(handle) + slot_count) & 0x7fffffff};
}
}  // namespace handles

// The standard ABI's handles, such as MPI_Comm, are pointers that hold this number.
template <class Tag>
Handle to_handle(Tag* handle) {
  return static_cast<Handle>(reinterpret_cast<std::uintptr_t>(handle));
}
template <class AbiHandle>
AbiHandle from_handle(Handle handle) {
  return reinterpret_cast<AbiHandle>(static_cast<std::uintptr_t>(handle));
}

class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  // May run on the service thread and under a lane's lock: it takes no lane and calls nothing of the program's.
  virtual ~Object() = default;

  // Handle::none while the program holds no handle to it.
  Handle handle() const { return handle_; }
  bool predefined() const { return predefined_; }
  // How many times the program was given the handle and has not freed it.
  std::uint32_t holders() const { return holders_; }

 private:
  friend class HandleSlots;

  friend void intrusive_ptr_add_ref(const Object* object) {
    if (!object->predefined_) object->references_.fetch_add(1, std::memory_order_relaxed);
  }
  friend void intrusive_ptr_release(const Object* object) {
    if (!object->predefined_ && object->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete object;
  }

  mutable std::atomic<std::int32_t> references_ = 0;
  Handle handle_ = Handle::none;
  std::uint32_t holders_ = 0;
  bool predefined_ = false;
};

template <class T>
using Ref = boost::intrusive_ptr<T>;

template <class T, class... Arguments>
Ref<T> make(Arguments&&... arguments) {
  return Ref<T>(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace weft
