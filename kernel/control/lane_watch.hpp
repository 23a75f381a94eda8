// LaneWatch is the service thread's view of one lane: whether the program attends to it, and what to wait for if not.
#pragma once

#include <poll.h>

#include <atomic>
#include <span>

#include "kernel/messaging/lane.hpp"

namespace weft {

class LaneWatch {
 public:
  // The port's descriptor, the alarm's and that of the guests' port.
  static constexpr std::size_t source_count = 3;

  LaneWatch(Lane& lane, const std::atomic<bool>& stopping) : lane_(lane), stopping_(stopping) {}

  // Says whether this thread moved anything. `sources` are as prepare() left them, after the wait.
  bool look(bool asked, std::span<const pollfd> sources);
  // Fills in what to wait for, and gives the time at which to look in any case.
  ipc::Nanoseconds prepare(std::span<pollfd> sources);
  // Whether it must be looked at now and then, to notice that the program has left.
  bool needs_ticks() const { return lane_.watched || (lane_.remote && !armed_); }

 private:
  bool links_need_driving(bool attended, std::span<const pollfd> sources);
  bool drive();
  bool advance();
  void arm();

  Lane& lane_;
  const std::atomic<bool>& stopping_;
  std::uint32_t polls_ = 0;
  ipc::Nanoseconds polled_at_ = 0;  // when the program was last seen to have polled
  bool armed_ = false;
  int descriptor_ = -1;
  int guest_descriptor_ = -1;
  ipc::Nanoseconds deadline_ = 0;
};

}  // namespace weft
