#include "kernel/group/guest_hold.hpp"

#include <map>
#include <mutex>

#include "kernel/control/job.hpp"

namespace weft {
namespace {

constinit std::mutex mutex;

std::map<JobId, Holds>& held_jobs() {
  static auto& jobs = *new std::map<JobId, Holds>;
  return jobs;
}

}  // namespace

GuestHold::GuestHold(const Members& members) {
  const Job* const own = joined_job();
  for (int index = 0; own != nullptr && index < members.run_count(); ++index) {
    const JobId job = members.run(index).job;
    if (job != own->self.job && (empty() || job != jobs_.back())) jobs_.push_back(job);
  }
  if (!empty()) count(1, 0);
}

void GuestHold::count(int groups, int endpoints) const {
  const std::lock_guard lock(mutex);
  for (const JobId job : jobs_) {
    Holds& holds = held_jobs()[job];
    holds.groups += groups;
    holds.endpoints += endpoints;
    if (holds.groups == 0) held_jobs().erase(job);
  }
}

// A group is enough to make a communicator with them.
bool is_connected_to_other_jobs() {
  const std::lock_guard lock(mutex);
  return !held_jobs().empty();
}

Holds holds_on(JobId job) {
  const std::lock_guard lock(mutex);
  const auto found = held_jobs().find(job);
  return found != held_jobs().end() ? found->second : Holds{};
}

}  // namespace weft
