// Findings are what one sweep of a job has learnt of each rank's waits.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schemas/agent.pb-c.h"

namespace weft::launch {

// As in schemas/agent.proto.
struct Testimony {
  Weft__Agent__Testimony__State state = WEFT__AGENT__TESTIMONY__STATE__STARTING;
  std::uint32_t doubts = 0;
  std::uint64_t entries = 0;
  std::uint64_t movements = 0;
  std::string account;
};

struct Findings {
  // Those of all ranks, and of the job.
  std::uint32_t doubts() const;
  // Whether each rank has ended or is blocked in MPI.
  bool all_wait() const;
  // Whether nothing happened from the earlier sweep to this one, nor was under way.
  bool stand_still_since(const Findings& earlier) const;
  // Whether the ranks are in the same calls, at least.
  bool have_same_waits_as(const Findings& earlier) const;
  bool is_deadlock() const;

  std::vector<Testimony> ranks;
  bool has_lodgers = false;
  bool stands_still = false;  // since an earlier sweep
};

}  // namespace weft::launch
