#include "kernel/control/service.hpp"

#include <poll.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <mutex>

#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/progress.hpp"

namespace weft {
namespace {

using ipc::Nanoseconds;

// Each look takes the core for some 10 µs, so they grow rare while the program does the work itself.
constexpr Nanoseconds shortest_tick = 250 * ipc::microsecond;
constexpr Nanoseconds longest_tick = 8 * ipc::millisecond;
// Stay with a lane for as long as a peer takes to answer.
constexpr Nanoseconds lingering = 20 * ipc::microsecond;

constinit pthread_t thread{};
constinit std::atomic<bool> stopping = false;

class Watch {
 public:
  // Says whether this thread moved anything.
  bool look(Lane& lane, bool knocked) {
    const std::uint32_t polls = lane.polls.load(std::memory_order_relaxed);
    const bool attended = std::exchange(polls_, polls) != polls;
    if ((lane.own.lanes & lane.topic) == 0) return false;
    return (knocked || (lane.watched && !attended)) && drive(lane);
  }

 private:
  // Advances the lane until it has nothing to do, or until the program is back.
  bool drive(Lane& lane) {
    bool moved = false;
    for (Nanoseconds moved_at = 0; !stopping; ipc::relax()) {
      lane.mutex.lock_as_guest();
      const std::lock_guard lock(lane, std::adopt_lock);
      if (moved_at != 0 && lane.polls != polls_) break;
      const bool moving = progress(lane, Driver::service);
      polls_ = lane.polls;
      moved |= moving;
      if (moving || moved_at == 0) moved_at = ipc::now();
      if (moved && ipc::now() - moved_at < lingering) continue;
      lane.watched = lane.has_work();
      break;
    }
    return moved;
  }

  std::uint32_t polls_ = 0;
};

void* serve(void* argument) {
  const auto& job = *static_cast<const Job*>(argument);
  const ipc::Knocker& knocker = this_node().knocker();
  std::array<Watch, lane_count> watches{};
  std::array<pollfd, 2> sources{{{knocker.descriptor(), POLLIN, 0}, {job.agent_socket, POLLIN, 0}}};
  Nanoseconds tick = shortest_tick;
  bool watching = false;
  while (!stopping) {
    const timespec timeout = ipc::to_timespec(tick);
    ppoll(sources.data(), sources.size(), watching ? &timeout : nullptr, nullptr);
    if (sources[1].revents != 0) serve_agent();
    const bool knocked = sources[0].revents != 0;
    if (knocked) knocker.clear();
    const bool asked = knocked && this_node().own().asked.exchange(false);
    bool moved = false;
    const bool was_watching = std::exchange(watching, false);
    for (int index = 0; index < lane_count; ++index) {
      moved |= watches[index].look(lane_at(index), asked);
      watching |= lane_at(index).watched;
    }
    tick = moved || !was_watching ? shortest_tick : std::min(2 * tick, longest_tick);
  }
  return nullptr;
}

}  // namespace

Result<> start_service(const Job& job) {
  stopping = false;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = pthread_create(&thread, nullptr, serve, const_cast<Job*>(&job));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0)
    return fail(MPI_ERR_OTHER, "cannot start the service thread: {}. Check ulimit -u", std::strerror(error));
  return {};
}

void stop_service() {
  stopping = true;
  this_node().knock(this_node().self());
  pthread_join(thread, nullptr);
}

}  // namespace weft
