// Answers `weft status` and `weft ps`.
#pragma once

#include "tools/mpiexec/members/census.hpp"
#include "tools/mpiexec/members/company.hpp"

namespace weft::launch {

struct JobFacts {
  const Census& census;
  std::string command;
  Clock::time_point start = Clock::now();
};

// `company` is null if no rank has begun an MPI program.
void send_job_status(Recipient& asker, const JobFacts& job, const Company* company);
// The same after the status of each rank, for which the ranks are asked. It waits only briefly for a stopped one.
void send_full_status(EventLoop& loop, const std::shared_ptr<Recipient>& asker, const JobFacts& job, Company* company,
                      int watch_seconds);

}  // namespace weft::launch
