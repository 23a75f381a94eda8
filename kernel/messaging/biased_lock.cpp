#include "kernel/messaging/biased_lock.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "ipc/process_fence.hpp"
#include "kernel/tool/events.hpp"

namespace weft {
namespace {

// Ending a favour costs about as much as this many uses of the mutex.
constexpr std::uint32_t shortest_streak = 64;
constexpr std::uint32_t longest_streak = 1 << 16;
// Threads that take the lock from each other more often than this are sharing it.
constexpr ipc::Nanoseconds calm = ipc::millisecond;

constinit std::atomic<bool> bias_enabled = false;

}  // namespace

void BiasedLock::enable_bias() { bias_enabled = ipc::allow_process_fence(); }

// Says whether a favour had to be ended.
bool BiasedLock::lock_mutex() {
  mutex_.lock();
  Seat* seat = favoured_.load(std::memory_order_relaxed);
  if (seat != nullptr) {
    favoured_.store(nullptr, std::memory_order_seq_cst);
    ipc::process_fence();
    while (seat->inside.load(std::memory_order_acquire)) sched_yield();
    streak_ = 0;
    streak_needed_ = std::max(streak_needed_, shortest_streak);
  }
  holder_ = nullptr;
  return seat != nullptr;
}

void BiasedLock::lock_unfavoured() {
  if (lock_mutex()) {
    const ipc::Nanoseconds now = ipc::now();
    streak_needed_ = now - contested_at_ < calm ? std::min(2 * streak_needed_, longest_streak) : shortest_streak;
    contested_at_ = now;
  }
  void* thread = __builtin_thread_pointer();
  streak_ = std::exchange(last_thread_, thread) == thread ? streak_ + 1 : 1;
  if (streak_ > streak_needed_ && bias_enabled.load(std::memory_order_relaxed) && !observed()) favour(thread);
}

void BiasedLock::unlock_unfavoured() noexcept {
  mutex_.unlock();
  if (observed()) deliver_events(MPI_T_CB_REQUIRE_MPI_RESTRICTED);
}

void BiasedLock::end_favour() {
  lock_mutex();
  mutex_.unlock();
}

// Trades the mutex for a seat.
void BiasedLock::favour(void* thread) {
  streak_ = 0;
  const auto seat = std::ranges::find_if(seats_, [&](Seat& at) { return at.thread == thread || at.thread == nullptr; });
  if (seat == seats_.end()) return;
  if (seat->thread == nullptr) seat->thread = thread;
  seat->inside.store(true, std::memory_order_relaxed);
  holder_ = seat;
  favoured_.store(seat, std::memory_order_release);
  mutex_.unlock();
}

void BiasedLock::lock_as_guest() {
  if (!enter_favoured()) lock_mutex();
}

bool BiasedLock::try_lock_as_guest() {
  if (enter_favoured()) return true;
  if (favoured_.load(std::memory_order_relaxed) != nullptr || !mutex_.try_lock()) return false;
  if (favoured_.load(std::memory_order_relaxed) != nullptr) {
    mutex_.unlock();
    return false;
  }
  holder_ = nullptr;
  return true;
}

}  // namespace weft
