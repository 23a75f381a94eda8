// Whether a process that waits in MPI has nothing else to do. Only then may its wait be taken for a stalemate: one that
// computes between its tests, or in another thread, will get round to its messages.
#pragma once

#include <cstdint>

#include "ipc/clock.hpp"

namespace weft {

// Called once the program may call MPI from several threads at a time.
void expect_concurrent_calls();
bool expects_concurrent_calls();

// Follows one wait. Each look costs system calls.
class Idleness {
 public:
  // For a blocked call, after each nap. `waited` is how long nothing has moved.
  bool look_after_nap(ipc::Nanoseconds waited);
  // For a loop of tests, of which `tests` have been made in all.
  bool look_after_tests(std::uint32_t tests);

 private:
  ipc::Nanoseconds looked_at_ = 0;
  ipc::Nanoseconds spent_ = 0;
  std::uint32_t tests_ = 0;
};

// What may be waiting for time to pass, as a loop of tests or a thread outside MPI, is idle only after this long.
constexpr ipc::Nanoseconds doubtful_wait = 10 * ipc::second;

}  // namespace weft
