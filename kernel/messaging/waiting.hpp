// How a call waits: it spins, then yields, then sleeps, and meanwhile keeps the process's other lanes going.
#pragma once

#include <mutex>

#include "kernel/messaging/awaited.hpp"
#include "kernel/messaging/idleness.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/progress.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/recovery/sweep.hpp"

namespace weft {

constexpr LaneSet every_lane = (1 << lane_count) - 1;

// Whether spinning would keep another thread or rank waiting.
bool sharing_core();
// How often a wait that begins now may just yield and look again, before it goes the way of a Waiter.
std::uint32_t bare_yields();
bool several_threads_have_waited();

inline bool poll(Lane& lane) {
  const std::lock_guard lock(lane);
  return progress(lane, Driver::program);
}
// Says whether anything moved.
bool poll(LaneSet lanes);
// Changes whenever a request of those lanes has been completed outside the call that started it.
std::int64_t news_of(LaneSet lanes);

// Passes the time between the polls of one blocked call.
class Waiter {
 public:
  Waiter(LaneSet lanes, Awaited awaited) : lanes_(lanes), awaited_(awaited) {}
  Waiter(const Waiter&) = delete;
  ~Waiter() {
    if (stage_ != Stage::spinning) [[unlikely]] {
      end();
    }
  }

  void after_poll(bool moved) {
    if (moved) {
      restart();
    } else {
      idle();
    }
  }

 private:
  // A wait that has come on record spins in a stage of its own, so that its end is noticed.
  enum class Stage : std::uint8_t { spinning, spinning_on_record, yielding, sleeping };

  bool spins() const { return stage_ <= Stage::spinning_on_record; }

  void restart() {
    polls_ = 0;
    if (!spins()) [[unlikely]] {
      get_up();
    }
  }
  void idle();
  void yield();
  void sleep();
  void get_up();
  void end();

  LaneSet lanes_;
  Stage stage_ = Stage::spinning;
  bool knocked_;
  bool visits_pay_ = false;  // another lane has had work meanwhile, as that of a window has at its target
  std::uint32_t polls_ = 0;
  Awaited awaited_;
  std::uint32_t ticket_;
  ipc::Nanoseconds since_;
  ipc::Nanoseconds nap_;
  Idleness idleness_;
};

// `done` takes whatever lock it needs.
template <class Done>
void wait_until(LaneSet lanes, Done done, Awaited awaited = nullptr) {
  Waiter waiter(lanes, awaited);
  if (done()) return;
  for (bool moved = poll(lanes); !done(); moved = poll(lanes)) waiter.after_poll(moved);
}

// Says whether the request is done, which it is unless it has been orphaned.
[[gnu::always_inline]] inline bool wait_for(const Request& request) {
  if (request.done()) return true;
  Lane& lane = *request.lane;
  Waiter waiter(lane.topic, &request);
  for (bool moved = poll(lane); !request.done(); moved = poll(lane)) {
    if (has_mishaps() && is_orphaned(request)) return false;
    waiter.after_poll(moved);
  }
  return true;
}

// As poll(), and quicker where nothing moves.
bool poll_in_test(LaneSet lanes);
// A loop of tests that find nothing is a wait in all but name.
void after_test(LaneSet lanes, bool moved, bool found);

// Polls once, and says whether `found` holds then.
template <class Found>
bool test_for(LaneSet lanes, Found found) {
  const bool moved = poll_in_test(lanes);
  const bool result = found();
  after_test(lanes, moved, result);
  return result;
}

}  // namespace weft
