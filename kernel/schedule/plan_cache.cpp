#include "kernel/schedule/plan_cache.hpp"

#include <algorithm>

#include "kernel/schedule/planner.hpp"

namespace weft {
namespace {

// About fifteen all-to-alls of 256 ranks. One plan that is larger still is kept alone.
constexpr Bytes most_weight = 1 << 20;

}  // namespace

Result<const Plan*> PlanCache::add(Set& set, Planner& planner, const weft_question& fixed, const Listed* listed,
                                   const NodeMap* node_map) {
  const Ref<const Plan> plan = WEFT_TRY(planner.ask({fixed, listed != nullptr ? *listed : Listed(), node_map}));
  if (weight_ > most_weight) *this = {};
  if (set.back().plan) weight_ -= set.back().plan->weight();
  std::shift_right(set.begin(), set.end(), 1);
  set.front() = {&planner, plan};
  weight_ += plan->weight();
  return plan.get();
}

}  // namespace weft
