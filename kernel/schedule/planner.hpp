// Planner is one version of a planner plugin in one placement, to which the kernel puts its questions.
#pragma once

#include <memory>
#include <string_view>

#include "kernel/host/plugin.hpp"
#include "kernel/schedule/plan.hpp"

namespace weft {

class PlannerSidecar;
struct PlannedSteps;

// Thread-safe, and never destroyed: caches tell plans apart by its address.
class Planner {
 public:
  // Whether the plugin folders are read again, which finds what was installed while the job ran.
  enum class Look { as_at_start, afresh };

  // Loads, or starts in a sidecar, the planner that `request` names as NAME[@VERSION][:sidecar]. An empty name takes
  // the best that works. The same version in the same placement is always the same object.
  static Result<Planner*> open(std::string_view request, Look look = Look::afresh);

  Planner(Plugin plugin, bool in_sidecar);
  ~Planner();

  const Plugin& plugin() const { return plugin_; }
  bool in_sidecar() const { return sidecar_ != nullptr; }
  // 0 while none runs.
  pid_t sidecar_pid() const;
  // Ends its sidecar, if it has one. A later question starts another.
  void rest();

  // See "outlines" in schemas/collective.h.
  bool takes_outlines() const { return takes_outlines_; }
  Result<Ref<const Plan>> ask(const Question& question);

 private:
  Result<> start();
  Result<PlannedSteps> ask_in_process(const weft_question& fixed, const weft_question_lists& lists) const;

  const bool takes_outlines_;
  const Plugin plugin_;
  const weft_collective_calls* calls_ = nullptr;
  std::unique_ptr<PlannerSidecar> sidecar_;
};

}  // namespace weft
