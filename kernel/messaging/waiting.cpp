#include "kernel/messaging/waiting.hpp"

#include <sched.h>

#include <algorithm>
#include <bit>

#include "kernel/diagnosis/witness.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/homing.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/stalemate.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/schedule/inquiry.hpp"
#include "kernel/tool/observation.hpp"

namespace weft {
namespace {

using ipc::microsecond;
using ipc::millisecond;
using ipc::Nanoseconds;

// About 15 µs, which covers the usual reply.
constexpr std::uint32_t longest_spin = 512;
constexpr std::uint32_t polls_per_visit = 16;
// A yield that took longer than this ran another thread, so spinning would keep that thread waiting.
constexpr Nanoseconds lone_yield = 2 * microsecond;
// Two yields in a row that took longer than this each gave a whole time slice to something that computes. A sleeper
// gets the core back when it is woken and a yielder does not, so for a while waits go from spinning to sleeping.
// That while doubles for as long as the cause lasts: the start of a job is one that soon passes.
constexpr Nanoseconds lost_slice = 500 * microsecond;
// On a crowded machine, ranks at work on their links keep a core for that long, and a sleeper is dear to wake: its
// links are then watched by the service thread.
constexpr Nanoseconds lost_slice_among_links = 3 * millisecond;
constexpr Nanoseconds shortest_shunning = 2 * millisecond;
constexpr Nanoseconds longest_shunning = 128 * millisecond;
constexpr int most_slices_lost = 16;  // bounds the doubling
// It also ends after twice as many brief sleeps as the one before had, and a few more: ranks that go from computing to
// a run of short waits no longer keep each other from the core.
constexpr Nanoseconds brief_sleep = 150 * microsecond;
constexpr int spare_brief_sleeps = 16;
// On a crowded node, most waits are over after one turn of the other ranks, and need no clock. Now and then one is
// timed all the same, for only then is it noticed if yielding has grown costly.
constexpr std::uint32_t most_bare_yields = 2;
constexpr std::uint32_t waits_per_check = 16;
// Waking takes tens of microseconds, so a rank with a core of its own sleeps only when that is a small share.
constexpr Nanoseconds yielding_alone = 10 * millisecond;
// On a shared core, ranks that only yield still take their share of it.
constexpr std::uint32_t yields_when_sharing = 200;
// A peer that has not answered for this long is outside MPI, and its service thread is asked instead.
constexpr Nanoseconds knock_after = 100 * microsecond;
constexpr Nanoseconds knock_after_when_crowded = 2 * millisecond;
// The first nap is short because of the doorbell's race. Later ones only serve peers that ring no bell.
constexpr Nanoseconds shortest_nap = 200 * microsecond;
constexpr Nanoseconds longest_nap = 25 * millisecond;

constinit std::atomic<bool> core_is_shared = false;
constinit std::atomic<bool> lull = false;  // see homing.hpp
constinit std::atomic<Nanoseconds> sleep_early_until = 0;
constinit std::atomic<int> brief_sleeps = 0;
constinit std::atomic<int> most_brief_sleeps = 0;
constinit thread_local int slices_lost = 0;  // in a row
constinit thread_local std::uint32_t crowded_waits = 0;
constinit std::atomic<void*> first_waiter = nullptr;
constinit std::atomic<bool> several_threads = false;

template <class Visit>
void for_each_lane(LaneSet lanes, Visit visit) {
  unsigned left = lanes & this_node().own().lanes.load(std::memory_order_relaxed);
  for (; left != 0; left &= left - 1) visit(lane_at(std::countr_zero(left)));
}

// Without taking the line from its readers for nothing.
void assign(std::atomic<bool>& flag, bool value) {
  if (flag.load(std::memory_order_relaxed) != value) flag.store(value, std::memory_order_relaxed);
}

bool crowded_now() { return this_node().crowded() && !lull.load(std::memory_order_relaxed); }

// Gives the time afterwards.
Nanoseconds yield_core() {
  const Nanoseconds before = ipc::now();
  sched_yield();
  const Nanoseconds after = ipc::now();
  const Node& node = this_node();
  const bool lost = after - before > lost_slice &&
                    (after - before > lost_slice_among_links || !node.crowded() || !node.job().spans_nodes());
  slices_lost = lost ? std::min(slices_lost + 1, most_slices_lost) : 0;
  if (slices_lost >= 2) {
    sleep_early_until = after + std::min(shortest_shunning << (slices_lost - 2), longest_shunning);
    most_brief_sleeps = 2 * brief_sleeps.exchange(0) + spare_brief_sleeps;
  }
  const bool has_home = node.crowded() && !several_threads;
  if (has_home && after - before > lost_slice) put_off_going_home(after);
  assign(lull, has_home && after - before <= lost_slice && go_home_if_due(after));
  assign(core_is_shared, after - before > lone_yield && !lost);
  return after;
}

// Advances those of `lanes` that no other thread is using.
bool visit_lanes(LaneSet lanes) {
  bool moved = false;
  for_each_lane(lanes, [&](Lane& lane) {
    if (!lane.mutex.try_lock_as_guest()) return;
    const std::lock_guard lock(lane, std::adopt_lock);
    moved |= progress(lane, Driver::program);
  });
  return moved;
}

// Wakes the service threads of the peers that this lane is waiting for.
void knock_at_peers(Lane& lane) {
  for (const auto& channel : lane.channels) {
    if (!channel || (channel->presence().attended.load(std::memory_order_relaxed) & lane.topic) != 0) continue;
    const bool listens = channel->presence().phase != Presence::Phase::unborn;
    const bool unheard = channel->unanswered > 0 && listens && std::exchange(channel->untold, false);
    if (unheard || channel->busy || channel->transfers > 0 || channel->arriving != nullptr) {
      channel->presence().asked = true;
      lane.node.knock(channel->process());
    }
  }
}

// A peer that has ended answers no request to cancel, and matches nothing more. Says whether any send was waiting so.
bool take_back_from_the_departed(Lane& lane) {
  for (Request* send = lane.cancelling.front(); send != nullptr; send = lane.cancelling.after(*send)) {
    if (!send->channel->has_ended()) continue;
    // Its last answers come first.
    if (!progress(lane, Driver::program)) on_cancelled(lane, *send->channel, *send);
    lane.announce();
    return true;
  }
  return false;
}

// What a call does now and then once it has waited for long. Says whether anything moved.
bool tend(LaneSet lanes, bool blocked, LocalRank awaited) {
  bool moved = false;
  for_each_lane(lanes, [&](Lane& lane) {
    const GuestOf guest(lane);
    if (progress(lane, Driver::program) || sweep_trouble_if_due(lane) ||
        (lane.offers > 0 && !lane.own.congested && absorb_offers(lane, Absorb::within_credit))) {
      moved = true;
    } else if (blocked && lane.offers > 0 && stalemate(lane, awaited)) {
      absorb_offers(lane, Absorb::all);
      moved = true;
    } else {
      moved |= take_back_from_the_departed(lane);
      moved |= Inquiry::of(lane).look_at_stalls(lane);
      knock_at_peers(lane);
    }
  });
  return moved;
}

// Transports ring no doorbell, so the service thread watches them for a thread that sleeps.
void leave_links_to_service(LaneSet lanes) {
  if (!has_links()) return;
  bool unwatched = false;
  for_each_lane(lanes, [&](Lane& lane) {
    lane.remote->left_at = lane.polls.load(std::memory_order_relaxed);
    unwatched |= !lane.remote->board().armed();
  });
  if (unwatched) this_node().knock(this_node().self());
}

// With one thread, a call waits on behalf of all lanes. With more, those of other threads are left to them.
LaneSet interests_of(LaneSet lanes) {
  if (!several_threads.load(std::memory_order_relaxed)) {
    void* first = nullptr;
    void* self = __builtin_thread_pointer();
    if (first_waiter == self || first_waiter.compare_exchange_strong(first, self)) return every_lane;
    several_threads = true;
  }
  return lanes;
}

// The one rank that can end a wait for this request, if that is known.
LocalRank peer_of(const Request& request) {
  const std::lock_guard lock(*request.lane);
  if (request.flags.kind == Request::Kind::send) {
    return request.channel->guest == nullptr ? request.channel->peer() : LocalRank::any;
  }
  if (request.flags.kind != Request::Kind::receive || request.endpoint == nullptr) return LocalRank::any;
  const Rank source = request.envelope.source;
  return source == any_source ? LocalRank::any : this_node().local_rank(request.endpoint->peers().member(source));
}

Nanoseconds knock_delay() { return this_node().crowded() ? knock_after_when_crowded : knock_after; }

struct Tests {
  std::uint32_t idle = 0;         // in a row that moved nothing
  Nanoseconds unfound_since = 0;  // 0 if the last one found something
  Nanoseconds idle_since = 0;
  Nanoseconds tended_at = 0;
  std::uint32_t made = 0;
  Idleness idleness;
};

constinit thread_local Tests tests;

[[gnu::noinline]] void look_up_from_tests(LaneSet lanes) {
  Tests& state = tests;
  const Nanoseconds now = state.idle % longest_spin == 0 || sharing_core() ? yield_core() : ipc::now();
  if (state.unfound_since == 0) state.unfound_since = now;
  if (state.idle_since == 0) state.idle_since = state.tended_at = now;
  const Nanoseconds waited = now - state.idle_since;
  if (now - state.tended_at < std::clamp(waited / 2, knock_delay(), longest_nap)) return;
  state.tended_at = now;
  if (waited > yielding_alone) note_vain_tests(state.unfound_since);
  const bool idle = now - state.unfound_since > doubtful_wait && state.idleness.look_after_tests(state.made);
  if (idle) this_node().own().polled_at.store(now, std::memory_order_relaxed);
  tend(waited > yielding_alone ? every_lane : interests_of(lanes), idle, LocalRank::any);
}

}  // namespace

bool sharing_core() { return crowded_now() || core_is_shared.load(std::memory_order_relaxed); }

std::uint32_t bare_yields() {
  return slices_lost == 0 && crowded_now() && ++crowded_waits % waits_per_check != 0 ? most_bare_yields : 0;
}

bool several_threads_have_waited() { return several_threads; }

bool poll(LaneSet lanes) {
  bool moved = false;
  for_each_lane(lanes, [&](Lane& lane) { moved |= poll(lane); });
  return moved;
}

bool poll_in_test(LaneSet lanes) {
  const bool idle = std::has_single_bit(lanes) && skip_idle_pass(lane_at(std::countr_zero(lanes)));
  return !idle && poll(lanes);
}

std::int64_t news_of(LaneSet lanes) {
  std::int64_t news = 0;
  for_each_lane(lanes, [&](Lane& lane) { news += lane.news.load(std::memory_order_acquire); });
  return news;
}

void Waiter::idle() {
  ++polls_;
  if (spins() && polls_ < longest_spin && !sharing_core()) [[likely]] {
    ipc::relax();
    if ((visits_pay_ || polls_ % polls_per_visit == 0) && visit_lanes(~lanes_)) {
      visits_pay_ = true;
      restart();
    }
  } else if (visit_lanes(~lanes_)) {
    visits_pay_ = true;
    restart();
  } else if (stage_ == Stage::sleeping) {
    sleep();
  } else if (spins() && polls_ == 1 && awaited_.as<Request>() != nullptr && bare_yields() > 0) {
    sched_yield();
  } else {
    yield();
  }
}

void Waiter::yield() {
  Presence& own = this_node().own();
  if (spins()) {
    stage_ = Stage::yielding;
    since_ = ipc::now();
    knocked_ = false;
    polls_ = 0;
    own.attended.store(interests_of(lanes_), std::memory_order_relaxed);
  }
  const bool sleeps_early =
      since_ < sleep_early_until.load(std::memory_order_relaxed) && brief_sleeps < most_brief_sleeps;
  const Nanoseconds waited = sleeps_early ? 0 : yield_core() - since_;
  if (waited > knock_delay() && !std::exchange(knocked_, true) && tend(interests_of(lanes_), false, LocalRank::any)) {
    return restart();
  }
  if (!sleeps_early && waited < yielding_alone && (!sharing_core() || polls_ < yields_when_sharing)) return;
  stage_ = Stage::sleeping;
  nap_ = shortest_nap;
  own.idle = false;
  const auto* const request = awaited_.as<Request>();
  own.awaited = request != nullptr ? peer_of(*request) : LocalRank::any;
  ticket_ = own.doorbell.arm(interests_of(lanes_));
}

// The caller polls between arming the bell and sleeping.
void Waiter::sleep() {
  Presence& own = this_node().own();
  const LaneSet interests = interests_of(lanes_);
  leave_links_to_service(interests);
  ++own.sleepers;
  const Nanoseconds asleep_at = ipc::now();
  own.doorbell.sleep(ticket_, interests, nap_);
  add_to(Counter::sleeps);
  const Nanoseconds slept = ipc::now() - asleep_at;
  add_to(Counter::sleep_time, slept);
  if (slept < brief_sleep && brief_sleeps < most_brief_sleeps) ++brief_sleeps;
  --own.sleepers;
  nap_ = std::min(2 * nap_, longest_nap);
  const bool undisturbed = (own.doorbell.armed() & interests) == interests;
  ticket_ = own.doorbell.arm(interests);
  assign(own.dormant, undisturbed && interests == every_lane);
  // A plugin's wait may take steps that show only in its waking another rank.
  if (!undisturbed) return static_cast<void>(note_movement(*this));
  own.idle = idleness_.look_after_nap(ipc::now() - since_);
  if (tend(every_lane, own.idle, own.awaited)) {
    if (interests == every_lane) restart();
  } else if (nap_ == longest_nap) {
    note_vain_nap(*this, awaited_, since_);
  }
}

void Waiter::get_up() {
  Presence& own = this_node().own();
  own.attended.store(0, std::memory_order_relaxed);
  if (stage_ == Stage::sleeping) assign(own.dormant, false);
  stage_ = note_movement(*this) ? Stage::spinning_on_record : Stage::spinning;
}

void Waiter::end() {
  if (!spins()) get_up();
  if (stage_ == Stage::spinning_on_record) note_end_of_wait();
}

void after_test(LaneSet lanes, bool moved, bool found) {
  Tests& state = tests;
  ++state.made;
  if (found) state.unfound_since = 0;
  const LaneSet others = this_node().own().lanes.load(std::memory_order_relaxed) & ~lanes;
  if (moved || found || (others != 0 && visit_lanes(others))) {
    state.idle = 0;
    state.idle_since = 0;
  } else if (++state.idle % polls_per_visit == 0 || sharing_core()) {
    // A rank with a core of its own may well be computing between its tests, so most of them must stay cheap.
    look_up_from_tests(lanes);
  }
}

}  // namespace weft
