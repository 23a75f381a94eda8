// For a thread that only looks at lanes, or helps out, and so should not win their favour.
#pragma once

#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"

namespace weft {

// Holds the lane's lock.
class GuestOf {
 public:
  explicit GuestOf(Lane& lane) : lane_(lane) { lane.mutex.lock_as_guest(); }
  GuestOf(const GuestOf&) = delete;
  ~GuestOf() { lane_.unlock(); }

 private:
  Lane& lane_;
};

template <class Visit>
void under_each_lane(Visit visit, unsigned lanes = ~0U) {
  for (int index = 0; index < lane_count; ++index) {
    if ((lanes & lane_at(index).topic) == 0) continue;
    const GuestOf guest(lane_at(index));
    visit(lane_at(index));
  }
}

// What is done to a lane may complete requests that its threads are sleeping on.
template <class Visit>
void change_lanes(Visit visit, unsigned lanes = ~0U) {
  const auto change = [&](Lane& lane) {
    const std::uint64_t completions = lane.completions;
    visit(lane);
    if (lane.completions != completions) lane.announce();
  };
  under_each_lane(change, lanes);
}

}  // namespace weft
