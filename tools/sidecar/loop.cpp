#include "tools/sidecar/loop.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace weft::sidecar {
namespace {

using ipc::microsecond;
using ipc::Nanoseconds;

// Covers the round trip of a large frame.
constexpr Nanoseconds quiet_until_dormant = 2 * ipc::millisecond;
// How long a dormant lane waits for a look while another is busy.
constexpr Nanoseconds dormant_period = 50 * microsecond;
// How long the core is kept from a rank that is only waiting: a round trip, so that the answer finds the sidecar
// running.
constexpr Nanoseconds longest_turn = 20 * microsecond;

class Loop {
 public:
  Loop(ipc::SidecarSegment& segment, std::deque<Ferry>& ferries, int eventfd)
      : segment_(segment),
        eventfd_(eventfd),
        // A child that the rank has forked keeps the socket open after the rank has gone.
        rank_(syscall(SYS_pidfd_open, segment.rank_pid, 0)) {
    for (Ferry& ferry : ferries) lanes_.push_back({ferry});
  }

  void run() {
    while (!orphaned_) {
      const bool closing = segment_.closing != 0;
      now_ = ipc::now();
      segment_.heartbeat.store(now_, std::memory_order_relaxed);
      bool busy = false;
      for (Lane& lane : lanes_) busy |= advance(lane);
      if (closing) return;
      if (busy) share_core();
      if (!busy || now_ - looked_at_ > dormant_period) look(!busy);
    }
  }

 private:
  struct Lane {
    Ferry& ferry;
    Nanoseconds moved_at = 0;
    Nanoseconds wake_at = 0;  // 0 unless it is dormant
  };

  // Says whether the lane is still to be polled.
  bool advance(Lane& lane) {
    if (lane.wake_at > now_ && !lane.ferry.is_wanted()) return false;
    lane.wake_at = 0;
    if (lane.ferry.advance()) lane.moved_at = moved_at_ = now_;
    told_ |= lane.ferry.take_told();
    if (now_ - lane.moved_at < quiet_until_dormant) return true;
    const Nanoseconds wait = lane.ferry.arm();
    if (wait > 0) lane.wake_at = now_ + std::min(wait, WEFT_NO_DEADLINE - now_);
    return wait <= 0;
  }

  void share_core() {
    const int cpu = sched_getcpu();
    if (segment_.sidecar_cpu.load(std::memory_order_relaxed) != cpu) segment_.sidecar_cpu = cpu;
    const bool with_rank = segment_.rank_cpu.load(std::memory_order_relaxed) == cpu;
    const bool rank_waits = with_rank && segment_.rank_waits.load(std::memory_order_relaxed) != 0;
    const bool keep = rank_waits ? !told_ && now_ - turn_began_at_ < longest_turn : !with_rank && moved_at_ == now_;
    if (keep) return;
    told_ = false;
    sched_yield();
    turn_began_at_ = ipc::now();
  }

  // Wakes the dormant lanes whose descriptors are readable.
  void look(bool sleep) {
    looked_at_ = now_;
    sources_ = {{eventfd_, POLLIN, 0}, {rank_.get(), POLLIN, 0}, {ipc::sidecar_socket, POLLIN, 0}};
    const std::size_t first_lane = sources_.size();
    if (sleep) segment_.sidecar_sleeps = 1;
    Nanoseconds wake_at = WEFT_NO_DEADLINE;
    for (Lane& lane : lanes_) {
      if (lane.ferry.is_wanted()) lane.wake_at = 0;
      sources_.push_back({lane.wake_at != 0 ? lane.ferry.descriptor() : -1, POLLIN, 0});
      wake_at = std::min(wake_at, lane.wake_at);
    }
    const timespec timeout = ipc::to_timespec(std::max<Nanoseconds>(wake_at - now_, 0));
    ppoll(sources_.data(), sources_.size(), &timeout, nullptr);
    if (sleep) segment_.sidecar_sleeps = 0;
    eventfd_t rings = 0;
    if (sources_[0].revents != 0) eventfd_read(eventfd_, &rings);
    orphaned_ = sources_[1].revents != 0 || sources_[2].revents != 0;
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      if (sources_[first_lane + index].revents != 0) lanes_[index].wake_at = 0;
    }
  }

  ipc::SidecarSegment& segment_;
  int eventfd_;
  ipc::Descriptor rank_;
  std::vector<Lane> lanes_;
  std::vector<pollfd> sources_;
  Nanoseconds now_ = 0;
  Nanoseconds moved_at_ = 0;
  Nanoseconds looked_at_ = 0;
  Nanoseconds turn_began_at_ = 0;
  bool told_ = false;
  bool orphaned_ = false;
};

}  // namespace

void serve(ipc::SidecarSegment& segment, std::deque<Ferry>& ferries, int eventfd) {
  Loop(segment, ferries, eventfd).run();
}

}  // namespace weft::sidecar
