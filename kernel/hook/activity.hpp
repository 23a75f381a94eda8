// What this process does, for `weft top`. It is measured only for as long as that keeps asking, and all figures are
// totals, so any number of viewers can each take their own differences.
#pragma once

#include <cstdint>
#include <vector>

#include "ipc/clock.hpp"
#include "schemas/agent.pb-c.h"

namespace weft {

// Has the process measured for at least so long from now. Needs no lane held.
void meter_activity_for(ipc::Nanoseconds duration);

// If the first says true, the second must follow.
bool meter_entry(std::int32_t call, std::int64_t bytes, ipc::Nanoseconds time);
void meter_exit(std::int32_t call, ipc::Nanoseconds time);

class ActivityReport {
 public:
  // Needs no lane held.
  ActivityReport();
  ActivityReport(const ActivityReport&) = delete;

  // Null while nothing is measured.
  Weft__Agent__Activity* message() { return activity_.time != 0 ? &activity_ : nullptr; }

 private:
  Weft__Agent__Activity activity_ = WEFT__AGENT__ACTIVITY__INIT;
  std::vector<Weft__Agent__CallActivity> calls_;
  std::vector<Weft__Agent__CallActivity*> pointers_;
};

}  // namespace weft
