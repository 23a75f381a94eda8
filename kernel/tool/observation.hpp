// What the kernel tells the tools that watch it. While there is none, each of these calls costs a load and a branch.
// The paths that cannot afford even that run under a lane's favour, which no thread gets while a tool watches.
#pragma once

#include <atomic>
#include <cstdint>

#include "kernel/messaging/envelope.hpp"

namespace weft {

class Channel;

extern std::atomic<int> observers;

inline bool observed() { return observers.load(std::memory_order_relaxed) != 0; }

// While one lives, counters count and events are raised. Make it with no lane held.
class Observer {
 public:
  Observer();
  Observer(const Observer&) = delete;
  ~Observer() { --observers; }
};

enum class Counter : std::uint8_t {
  messages_sent,
  bytes_sent,
  messages_arrived,
  bytes_arrived,
  messages_kept,
  bytes_kept,
  offers_sent,
  sleeps,
  sleep_time,
  count
};

// Complete for the times when the process was observed.
std::uint64_t total_of(Counter counter);
void add_to(Counter counter, std::uint64_t amount = 1);

// A message's envelope leaves, arrives, and may then be kept for want of a receive.
enum class Passage : std::uint8_t { sent, arrived, kept };

[[gnu::cold]] void record_passage(Passage passage, const Channel& channel, Envelope envelope, Bytes size) noexcept;

// Needs the lane's lock.
[[gnu::always_inline]] inline void observe(Passage passage, const Channel& channel, Envelope envelope, Bytes size) {
  if (observed()) [[unlikely]] {
    record_passage(passage, channel, envelope, size);
  }
}

}  // namespace weft
