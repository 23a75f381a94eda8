#include "ipc/timer.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

namespace weft::ipc {

bool Timer::open() {
  timer_ = above_standard_streams(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
  number_.store(timer_.get(), std::memory_order_release);
  return static_cast<bool>(timer_);
}

bool Timer::set(Nanoseconds at) const {
  const itimerspec once{{}, to_timespec(at == never ? 0 : at)};
  return timerfd_settime(descriptor(), TFD_TIMER_ABSTIME, &once, nullptr) == 0;
}

void Timer::clear() const {
  std::uint64_t expirations = 0;
  [[maybe_unused]] const ssize_t taken = read(descriptor(), &expirations, sizeof expirations);
}

}  // namespace weft::ipc
