// The monotonic clock, which all processes of a machine share, and the pause between two looks at a flag.
#pragma once

#include <cstdint>
#include <ctime>

namespace weft::ipc {

using Nanoseconds = std::int64_t;
constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds millisecond = 1000 * microsecond;
constexpr Nanoseconds second = 1000 * millisecond;

inline Nanoseconds now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * second + time.tv_nsec;
}

constexpr timespec to_timespec(Nanoseconds time) { return {time / second, time % second}; }

inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace weft::ipc
