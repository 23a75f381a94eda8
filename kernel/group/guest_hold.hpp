// GuestHold counts a group towards the other jobs that it has members of. What is known of a job is kept while a group
// holds it, and the failure of a job ends this one while an endpoint connects the two.
#pragma once

#include <vector>

#include "kernel/group/members.hpp"

namespace weft {

// Any thread may use it, also with a lane locked.
class GuestHold {
 public:
  explicit GuestHold(const Members& members);
  GuestHold(const GuestHold&) = delete;
  ~GuestHold() {
    if (!empty()) count(-1, 0);
  }

  bool empty() const { return jobs_.empty(); }
  void connect() const { count(0, 1); }
  void disconnect() const { count(0, -1); }

 private:
  void count(int groups, int endpoints) const;

  std::vector<JobId> jobs_;
};

struct Holds {
  int groups = 0;
  int endpoints = 0;
};

Holds holds_on(JobId job);
bool is_connected_to_other_jobs();

}  // namespace weft
