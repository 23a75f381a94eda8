#include "kernel/schedule/description.hpp"

#include <atomic>

namespace weft {
namespace {

constinit std::atomic<void*> spare_lists = nullptr;

}  // namespace

void* Description::Lists::operator new(std::size_t size) {
  void* const spare = spare_lists.exchange(nullptr, std::memory_order_acquire);
  return spare != nullptr ? spare : ::operator new(size);
}

void Description::Lists::operator delete(void* memory) {
  ::operator delete(spare_lists.exchange(memory, std::memory_order_acq_rel));
}

}  // namespace weft
