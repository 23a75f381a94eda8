// Doorbell lets threads sleep until another process has news on one of eight topics.
#pragma once

#include <atomic>
#include <cstdint>

#include "ipc/clock.hpp"

namespace weft::ipc {

// Ringing has no fence, so it costs one cached load. It can therefore miss a sleeper that arms the bell within the
// moment that the news takes to leave the processor: look again after arming, and keep the first sleep short.
class Doorbell {
 public:
  using Topics = std::uint8_t;

  [[gnu::always_inline]] void ring(Topics topics) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if ((word_.load(std::memory_order_relaxed) & topics) != 0) [[unlikely]] {
      wake(topics);
    }
  }

  // Gives the ticket for sleep().
  std::uint32_t arm(Topics topics) { return word_.fetch_or(topics) | topics; }
  // Returns at once if the bell was rung or armed again since `ticket` was given.
  void sleep(std::uint32_t ticket, Topics topics, Nanoseconds at_most);
  Topics armed() const { return word_.load(std::memory_order_acquire); }

 private:
  void wake(Topics topics) noexcept;

  std::atomic<std::uint32_t> word_;  // the armed topics, and above them a count of rings
};

}  // namespace weft::ipc
