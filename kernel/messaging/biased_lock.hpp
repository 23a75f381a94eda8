// BiasedLock is a mutex that costs plain stores for the one thread that keeps using it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "ipc/clock.hpp"

namespace weft {

// The favoured thread says that it is inside and then checks that it is still favoured, with no fence. Another
// thread ends the favour and has the system fence every running thread (membarrier) before it looks who is inside.
class BiasedLock {
 public:
  // Without this, or where the system denies it, no thread is favoured. Quickest while there is one thread.
  static void enable_bias();

  void lock() {
    if (!enter_favoured()) [[unlikely]] {
      lock_unfavoured();
    }
  }

  void unlock() {
    if (Seat* seat = holder_) [[likely]] {
      seat->inside.store(false, std::memory_order_release);
    } else {
      unlock_unfavoured();
    }
  }

  // Gives what `body` says under the lock, or false at once if that is not this thread's for the asking. Makes no call.
  template <class Body>
  [[gnu::always_inline]] bool if_favoured(Body body) {
    Seat* seat = sit();
    if (seat == nullptr) return false;
    const bool result = body();
    seat->inside.store(false, std::memory_order_release);
    return result;
  }

  // For a thread that only helps out: it never becomes the favoured one.
  void lock_as_guest();
  // Fails if that would take the lock, or the favour, from another thread.
  bool try_lock_as_guest();
  // For a thread that does not hold the lock.
  void end_favour();

 private:
  // Each thread has its own flag, because one that has just lost the favour may still write it.
  struct Seat {
    void* thread = nullptr;
    std::atomic<bool> inside = false;
  };

  [[gnu::always_inline]] Seat* sit() {
    Seat* seat = favoured_.load(std::memory_order_acquire);
    if (seat == nullptr || seat->thread != __builtin_thread_pointer()) return nullptr;
    seat->inside.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (favoured_.load(std::memory_order_acquire) != seat) [[unlikely]] {
      seat->inside.store(false, std::memory_order_release);
      return nullptr;
    }
    return seat;
  }

  bool enter_favoured() {
    Seat* seat = sit();
    if (seat != nullptr) holder_ = seat;
    return seat != nullptr;
  }

  void lock_unfavoured();
  void unlock_unfavoured() noexcept;
  bool lock_mutex();
  void favour(void* thread);

  std::atomic<Seat*> favoured_ = nullptr;
  Seat* holder_ = nullptr;  // null while the lock is held through the mutex
  std::mutex mutex_;
  void* last_thread_ = nullptr;
  std::uint32_t streak_ = 0;
  std::uint32_t streak_needed_ = 0;
  ipc::Nanoseconds contested_at_ = 0;
  // A new thread reuses the identity of one that ended. Threads beyond these just use the mutex.
  std::array<Seat, 64> seats_{};
};

}  // namespace weft
