#include "kernel/messaging/homing.hpp"

#include <sched.h>

#include <algorithm>

#include "kernel/control/job.hpp"

namespace weft {
namespace {

using ipc::Nanoseconds;

// A move takes tens of microseconds. The rest doubles with each, so the system has its way if it insists.
constexpr Nanoseconds shortest_rest = ipc::millisecond;
constexpr Nanoseconds longest_rest = 256 * ipc::millisecond;
constexpr int homeless = -1;

struct Homing {
  Nanoseconds due = 0;
  Nanoseconds rest = shortest_rest;
  int home = homeless;  // as last found
};
constinit thread_local Homing homing;

// Consecutive ranks share one, and the first, which is the usual root, has the fewest beside it. A thread that has been
// bound to fewer CPUs than the launcher's has none.
int find_home(const cpu_set_t& own) {
  const Job& job = *joined_job();
  const int ranks = job.several_hosts ? job.local_size : job.size;
  const auto place = job.several_hosts ? std::ranges::find(job.local_ranks, job.self.rank) - job.local_ranks.begin()
                                       : number(job.self.rank);
  const int cpus = CPU_COUNT(&own);
  cpu_set_t launcher;
  if (job.agent == 0 || cpus < 2 || ranks <= cpus || sched_getaffinity(job.agent, sizeof launcher, &launcher) != 0 ||
      !CPU_EQUAL(&own, &launcher)) {
    return homeless;
  }
  auto before = ((place + 1) * cpus - 1) / ranks;
  int cpu = 0;
  while (!CPU_ISSET(cpu, &own) || before-- > 0) ++cpu;
  return cpu;
}

// Says whether the thread had to move, or has no home.
bool go_home(Homing& state) {
  const int here = sched_getcpu();
  if (here == state.home) return false;
  cpu_set_t own;
  state.home = sched_getaffinity(0, sizeof own, &own) == 0 ? find_home(own) : homeless;
  if (state.home == homeless || state.home == here) return state.home == homeless;
  cpu_set_t home{};
  CPU_SET(state.home, &home);
  if (sched_setaffinity(0, sizeof home, &home) == 0) sched_setaffinity(0, sizeof own, &own);
  return true;
}

}  // namespace

void go_home_if_due(Nanoseconds now) {
  Homing& state = homing;
  if (now < state.due) return;
  state.rest = std::clamp(go_home(state) ? 2 * state.rest : state.rest / 2, shortest_rest, longest_rest);
  state.due = now + state.rest;
}

void put_off_going_home(Nanoseconds now) { homing.due = now + 2 * homing.rest; }

}  // namespace weft
