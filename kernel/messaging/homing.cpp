#include "kernel/messaging/homing.hpp"

#include <sched.h>

#include <algorithm>
#include <optional>

#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/node.hpp"

namespace weft {
namespace {

using ipc::Nanoseconds;

// A move takes tens of microseconds. The rest doubles with each, so the system has its way if it insists.
constexpr Nanoseconds shortest_rest = ipc::millisecond;
constexpr Nanoseconds longest_rest = 256 * ipc::millisecond;
constexpr int homeless = -1;

// The ranks that are spread over the CPUs, and this one's place among them.
struct Crowd {
  int ranks;
  int place;

  friend bool operator==(Crowd, Crowd) = default;
};

struct Homing {
  Nanoseconds due = 0;
  Nanoseconds rest = shortest_rest;
  int home = homeless;  // these two as last found
  int cpus = 0;
  Nanoseconds count_due = 0;
  std::optional<Crowd> awake;  // in a lull
};
constinit thread_local Homing homing;

Crowd whole_crowd(const Job& job) {
  if (!job.several_hosts) return {job.size, number(job.self.rank)};
  return {job.local_size,
          static_cast<int>(std::ranges::find(job.local_ranks, job.self.rank) - job.local_ranks.begin())};
}

// Nothing unless there is a lull. A rank that is awake alone can only be waiting for one that needs a CPU.
std::optional<Crowd> find_awake(int cpus) {
  const Node& node = this_node();
  if (whole_crowd(node.job()).ranks != node.size()) return {};
  Crowd awake{};
  for (int rank = 0; rank < node.size(); ++rank) {
    const Presence& presence = node.presence(LocalRank{rank});
    if (LocalRank{rank} == node.self()) {
      awake.place = awake.ranks;
    } else if (presence.dormant.load(std::memory_order_relaxed) || presence.phase == Presence::Phase::stopped) {
      continue;
    }
    if (++awake.ranks > cpus) return {};
  }
  return awake.ranks > 1 ? std::optional(awake) : std::nullopt;
}

// Consecutive ranks share one, and the first, which is the usual root, has the fewest beside it. A thread that has been
// bound to fewer CPUs than the launcher's has none.
int find_home(const cpu_set_t& own, Homing& state) {
  const Job& job = this_node().job();
  const int cpus = CPU_COUNT(&own);
  cpu_set_t launcher;
  state.cpus = 0;
  if (job.agent == 0 || cpus < 2 || whole_crowd(job).ranks <= cpus ||
      sched_getaffinity(job.agent, sizeof launcher, &launcher) != 0 || !CPU_EQUAL(&own, &launcher)) {
    return homeless;
  }
  state.cpus = cpus;
  const auto [ranks, place] = state.awake.value_or(whole_crowd(job));
  auto before = ((place + std::int64_t{1}) * cpus - 1) / ranks;
  int cpu = 0;
  while (!CPU_ISSET(cpu, &own) || before-- > 0) ++cpu;
  return cpu;
}

// Says whether the thread had to move, or has no home.
bool go_home(Homing& state) {
  const int here = sched_getcpu();
  if (here == state.home) return false;
  cpu_set_t own;
  state.home = sched_getaffinity(0, sizeof own, &own) == 0 ? find_home(own, state) : homeless;
  if (state.home == homeless || state.home == here) return state.home == homeless;
  cpu_set_t home{};
  CPU_SET(state.home, &home);
  if (sched_setaffinity(0, sizeof home, &home) == 0) sched_setaffinity(0, sizeof own, &own);
  return true;
}

}  // namespace

bool go_home_if_due(Nanoseconds now) {
  Homing& state = homing;
  if (state.awake || now >= state.count_due) {
    state.count_due = now + shortest_rest;
    if (const std::optional<Crowd> awake = find_awake(state.cpus); awake != state.awake) {
      state = {.cpus = state.cpus, .count_due = state.count_due, .awake = awake};
    }
  }
  if (now >= state.due) {
    state.rest = std::clamp(go_home(state) ? 2 * state.rest : state.rest / 2, shortest_rest, longest_rest);
    state.due = now + state.rest;
  }
  return state.awake.has_value();
}

void put_off_going_home(Nanoseconds now) { homing.due = now + 2 * homing.rest; }

}  // namespace weft
