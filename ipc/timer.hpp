// Timer is a descriptor that becomes readable at a given time.
#pragma once

#include <atomic>
#include <limits>

#include "ipc/clock.hpp"
#include "ipc/descriptor.hpp"

namespace weft::ipc {

constexpr Nanoseconds never = std::numeric_limits<Nanoseconds>::max();

inline Nanoseconds after(Nanoseconds wait) {
  const Nanoseconds start = now();
  return wait < never - start ? start + wait : never;
}

// One thread may wait for it and clear it while another opens and sets it.
class Timer {
 public:
  bool open();
  // -1 until it is open.
  int descriptor() const { return number_.load(std::memory_order_acquire); }

  // Replaces the time that was set before.
  bool set(Nanoseconds at) const;
  void clear() const;

 private:
  Descriptor timer_;
  std::atomic<int> number_ = -1;
};

}  // namespace weft::ipc
