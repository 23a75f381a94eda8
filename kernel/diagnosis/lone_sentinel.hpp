// LoneSentinel does for a process that was started without any launcher what the root agent does for a job: it sweeps
// the process once it has stalled, and ends it if two sweeps in a row find no movement and no doubt.
#pragma once

#include <optional>

#include "ipc/timer.hpp"
#include "schemas/agent.pb-c.h"

namespace weft {

// Used by the service thread.
class LoneSentinel {
 public:
  static bool is_needed();

  void hear(const Weft__Agent__Testimony& testimony, bool is_sweep);
  ipc::Nanoseconds next_sweep() const { return sweep_at_; }
  // Says whether a sweep is to begin now.
  bool take_sweep();

 private:
  std::optional<Weft__Agent__Testimony> former_;  // if it had no doubt
  ipc::Nanoseconds sweep_at_ = ipc::never;
};

}  // namespace weft
