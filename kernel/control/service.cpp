#include "kernel/control/service.hpp"

#include <linux/sched.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "ipc/blocked_signals.hpp"
#include "ipc/timer.hpp"
#include "kernel/control/lane_watch.hpp"
#include "kernel/diagnosis/doubts.hpp"
#include "kernel/diagnosis/witness.hpp"
#include "kernel/guest/guest_book.hpp"
#include "kernel/link/links.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/sharing/shared_segment.hpp"
#include "kernel/tool/events.hpp"

namespace weft {
namespace {

using ipc::Nanoseconds;

// Each look takes the core for some 10 µs, so they grow rare while the program does the work itself.
constexpr Nanoseconds shortest_tick = 250 * ipc::microsecond;
constexpr Nanoseconds longest_tick = 8 * ipc::millisecond;
// Peers on other nodes cannot knock, so this is about how long they wait for a rank that has just left MPI.
constexpr Nanoseconds longest_tick_with_links = 4 * ipc::millisecond;

constinit pthread_t thread{};
constinit bool running = false;
constinit std::atomic<bool> stopping = false;

class Service {
 public:
  explicit Service(const Job& job) : job_(job) {
    for (int index = 0; index < lane_count; ++index) watches_.emplace_back(lane_at(index), stopping);
  }

  void run() {
    while (!stopping) {
      wait();
      if (sources_[agent].revents != 0) serve_agent();
      if (sources_[segments].revents != 0) serve_segments();
      if (job_.spans_nodes()) supervise();
      if (ipc::now() >= next_look_at_guests()) look_at_guests();
      look();
      if (ipc::now() >= next_review_of_waits()) review_waits();
    }
  }

 private:
  enum Source : std::uint8_t { knocker, agent, transport, segments, first_of_lanes };

  std::span<pollfd> sources_of(std::size_t lane) {
    return std::span(sources_).subspan(first_of_lanes + lane * LaneWatch::source_count, LaneWatch::source_count);
  }

  void wait() {
    sources_[knocker] = {this_node().knocker().descriptor(), POLLIN, 0};
    sources_[agent] = {job_.agent_socket, POLLIN, 0};
    sources_[transport] = {transport_alarm_, POLLIN, 0};
    sources_[segments] = {segment_requests(), POLLIN, 0};
    Nanoseconds deadline = std::min({supervise_at_, next_look_at_guests(), next_review_of_waits()});
    const bool was_ticking = std::exchange(ticking_, false);
    for (std::size_t lane = 0; lane < watches_.size(); ++lane) {
      deadline = std::min(deadline, watches_[lane].prepare(sources_of(lane)));
      ticking_ |= watches_[lane].needs_ticks();
    }
    const Nanoseconds longest = has_links() ? longest_tick_with_links : longest_tick;
    tick_ = moved_ || !was_ticking ? shortest_tick : std::min(2 * tick_, longest);
    const Nanoseconds now = ipc::now();
    if (ticking_) deadline = std::min(deadline, now + tick_);
    const timespec timeout = ipc::to_timespec(std::max<Nanoseconds>(deadline - now, 0));
    ppoll(sources_.data(), sources_.size(), deadline != ipc::never ? &timeout : nullptr, nullptr);
  }

  void supervise() {
    // The agent may have had another transport committed.
    if (sources_[agent].revents == 0 && sources_[transport].revents == 0 && ipc::now() < supervise_at_) return;
    const Supervision supervision = supervise_transport();
    transport_alarm_ = supervision.descriptor;
    supervise_at_ = ipc::after(supervision.wait);
  }

  void look() {
    const bool knocked = sources_[knocker].revents != 0;
    if (knocked) this_node().knocker().clear();
    const bool asked = knocked && this_node().own().asked.exchange(false);
    moved_ = false;
    for (std::size_t lane = 0; lane < watches_.size(); ++lane) moved_ |= watches_[lane].look(asked, sources_of(lane));
  }

  const Job& job_;
  std::vector<LaneWatch> watches_;
  std::array<pollfd, first_of_lanes + lane_count * LaneWatch::source_count> sources_{};
  Nanoseconds tick_ = shortest_tick;
  bool ticking_ = false;
  bool moved_ = false;
  int transport_alarm_ = -1;
  Nanoseconds supervise_at_ = ipc::never;
};

// Since Linux 6.12 a thread that wakes takes the core from a computing one only if it has asked for shorter turns.
// Earlier versions ignore the request, and let it do so anyway.
void ask_for_short_turns() {
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER) return;
  // Sidecars are started from this thread, and should not inherit that.
  attributes.flags |= SCHED_FLAG_RESET_ON_FORK;
  attributes.runtime = 100 * ipc::microsecond;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void* serve(void* job) {
  const NoCallbacks no_callbacks;
  name_service_thread(pthread_self());
  if (has_links()) ask_for_short_turns();
  Service(*static_cast<const Job*>(job)).run();
  return nullptr;
}

}  // namespace

Result<> start_service(const Job& job) {
  if (running) return {};
  stopping = false;
  const ipc::BlockedSignals blocked;
  const int error = pthread_create(&thread, nullptr, serve, const_cast<Job*>(&job));
  if (error != 0)
    return fail(MPI_ERR_OTHER, "cannot start the service thread: {}. Check ulimit -u", std::strerror(error));
  // It may be looked for before it has run.
  name_service_thread(thread);
  running = true;
  return {};
}

void stop_service() {
  stopping = true;
  this_node().knock(this_node().self());
  pthread_join(thread, nullptr);
  running = false;
}

}  // namespace weft
