#include "kernel/schedule/description.hpp"

#include <utility>

namespace weft {
namespace {

// Each thread has its own, since a locked instruction would wait for the last message's store.
struct Spare {
  ~Spare() { ::operator delete(std::exchange(memory, nullptr)); }

  void* memory = nullptr;
};
thread_local Spare spare_lists;

}  // namespace

void* Description::Lists::operator new(std::size_t size) {
  void* const spare = std::exchange(spare_lists.memory, nullptr);
  return spare != nullptr ? spare : ::operator new(size);
}

void Description::Lists::operator delete(void* memory) { ::operator delete(std::exchange(spare_lists.memory, memory)); }

}  // namespace weft
