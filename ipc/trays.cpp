#include "ipc/trays.hpp"

#include <bit>

namespace weft::ipc {

unsigned Trays::draw() {
  --earned_;
  std::atomic<std::uint32_t>& taken = *racks_[own_].taken;
  std::uint32_t seen = taken.load(std::memory_order_relaxed);
  while (true) {
    const unsigned place = std::countr_one(seen | 1U);
    if (place == Rack::places) return 0;
    if (taken.compare_exchange_weak(seen, seen | 1U << place)) return own_ * Rack::places + place;
  }
}

void Trays::put_back(unsigned tray) const { *racks_[tray / Rack::places].taken &= ~(1U << tray % Rack::places); }

}  // namespace weft::ipc
