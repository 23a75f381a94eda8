// PlannerSidecar runs a planner in a process of its own. A planner keeps no state, so one that has died or hangs is
// simply replaced, and asked again.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "ipc/descriptor.hpp"
#include "ipc/letter.hpp"
#include "kernel/error/result.hpp"
#include "kernel/host/plugin.hpp"
#include "schemas/collective.h"

namespace weft {

// What a planner has answered, as yet unchecked.
struct PlannedSteps {
  std::vector<weft_step> steps;
  std::int64_t scratch_bytes = 0;
};

// Thread-safe. Its failures give the reason alone.
class PlannerSidecar {
 public:
  // `plugin` must outlive it.
  explicit PlannerSidecar(const Plugin& plugin) : plugin_(plugin) {}

  // Makes sure that the process runs and has loaded the plugin.
  Result<> wake();
  // Ends the process, until it is needed again.
  void rest();
  Result<PlannedSteps> ask(const weft_question& question, const weft_question_lists& lists);
  // 0 while there is none.
  pid_t pid();

 private:
  using Parts = std::initializer_list<std::span<const std::byte>>;

  Result<PlannedSteps> insist(Parts question);
  Result<ipc::Letter> start();
  ipc::Letter exchange(Parts parts, std::int64_t milliseconds) const;
  void stop();

  const Plugin& plugin_;
  std::mutex mutex_;
  ipc::Descriptor tie_;  // closing it kills the process
  ipc::Descriptor line_;
  std::atomic<pid_t> pid_ = 0;
};

}  // namespace weft
