// Recycled keeps the memory of the last T that a thread deleted, for the next that it makes.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace weft {

// Nothing may derive from T.
template <class T>
struct Recycled {
  static void* operator new(std::size_t size) {
    void* const memory = std::exchange(spare(), nullptr);
    return memory != nullptr ? memory : ::operator new(size);
  }
  static void operator delete(void* memory) {
    if (void* const former = std::exchange(spare(), memory)) ::operator delete(former);
  }

 private:
  friend T;
  Recycled() = default;

  // Each thread has its own, since a locked instruction would wait for the last message's store.
  static void*& spare() {
    struct Spare {
      ~Spare() { ::operator delete(std::exchange(memory, nullptr)); }

      void* memory = nullptr;
    };
    [[gnu::tls_model("initial-exec")]] static thread_local Spare own;
    return own.memory;
  }
};

}  // namespace weft
