#include "ipc/doorbell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

namespace weft::ipc {

void Doorbell::sleep(std::uint32_t ticket, Topics topics, Nanoseconds at_most) {
  const timespec deadline = to_timespec(now() + at_most);
  syscall(SYS_futex, &word_, FUTEX_WAIT_BITSET, ticket, &deadline, nullptr, std::uint32_t{topics});
}

void Doorbell::wake(Topics topics) noexcept {
  constexpr std::uint32_t one_ring = 1U << (sizeof(Topics) * CHAR_BIT);
  std::uint32_t word = word_.load(std::memory_order_relaxed);
  do {
    if ((word & topics) == 0) return;
  } while (!word_.compare_exchange_weak(word, (word & ~std::uint32_t{topics}) + one_ring));
  syscall(SYS_futex, &word_, FUTEX_WAKE_BITSET, INT_MAX, nullptr, nullptr, std::uint32_t{topics});
}

}  // namespace weft::ipc
