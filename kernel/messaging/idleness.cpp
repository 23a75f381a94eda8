#include "kernel/messaging/idleness.hpp"

#include <sys/stat.h>

#include <atomic>
#include <utility>

#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/node.hpp"

namespace weft {
namespace {

// More than a test and a short sleep cost together.
constexpr ipc::Nanoseconds work_between_tests = 50 * ipc::microsecond;

constinit std::atomic<bool> concurrent_calls = false;

ipc::Nanoseconds spent_by(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * ipc::second + time.tv_nsec;
}

// Leaves out the caller and the service thread.
int other_threads() {
  struct stat tasks{};
  return stat("/proc/self/task", &tasks) == 0 ? static_cast<int>(tasks.st_nlink) - 4 : 0;
}

}  // namespace

void expect_concurrent_calls() { concurrent_calls = true; }
bool expects_concurrent_calls() { return concurrent_calls; }

bool Idleness::look_after_nap(ipc::Nanoseconds waited) {
  if (!concurrent_calls || other_threads() <= this_node().own().sleepers) return true;
  const ipc::Nanoseconds spent = spent_by(CLOCK_PROCESS_CPUTIME_ID);
  const ipc::Nanoseconds now = ipc::now();
  const bool quiet = spent - std::exchange(spent_, spent) < (now - std::exchange(looked_at_, now)) / 16;
  return quiet && waited > doubtful_wait;
}

bool Idleness::look_after_tests(std::uint32_t tests) {
  const ipc::Nanoseconds spent = spent_by(CLOCK_THREAD_CPUTIME_ID);
  return spent - std::exchange(spent_, spent) < work_between_tests * (tests - std::exchange(tests_, tests));
}

}  // namespace weft
