// Answers `weft status` and `weft ps`.
#pragma once

#include "tools/mpiexec/generation.hpp"
#include "tools/mpiexec/plan.hpp"
#include "tools/mpiexec/rank.hpp"

namespace weft::launch {

struct JobFacts {
  const Plan& plan;
  std::span<const RankState> ranks;
  Clock::time_point start;
};

// `generation` is null if no rank has begun an MPI program.
void send_job_status(Line& asker, const JobFacts& job, const Generation* generation);
// The same after the status of each rank, for which the ranks are asked. It waits only briefly for a stopped one.
void send_full_status(EventLoop& loop, const std::shared_ptr<Line>& asker, const JobFacts& job, Generation* generation);

}  // namespace weft::launch
