#include "kernel/schedule/plan_cache.hpp"

#include <algorithm>

#include "kernel/schedule/planner.hpp"

namespace weft {
namespace {

// About fifteen all-to-alls of 256 ranks. One plan that is larger still is kept alone.
constexpr Bytes most_weight = 1 << 20;

// Gives their total.
Bytes limit(auto& sizes, Bytes longest) {
  Bytes total = 0;
  for (Bytes& size : sizes) total += size = std::min(size, longest);
  return total;
}

}  // namespace

Result<const Plan*> PlanCache::add(Set& set, Key key) {
  Question question{key.fixed, key.listed != nullptr ? *key.listed : Listed(), key.node_map};
  question.fixed.input_bytes = key.input_bytes() + limit(question.listed.input_sizes, key.longest);
  question.fixed.output_bytes = key.output_bytes() + limit(question.listed.output_sizes, key.longest);
  const Ref<const Plan> plan = WEFT_TRY(key.planner.ask(question));
  if (weight_ > most_weight) *this = {};
  if (set.back().plan) weight_ -= set.back().plan->weight();
  std::shift_right(set.begin(), set.end(), 1);
  set.front() = {&key.planner, plan};
  weight_ += plan->weight();
  return plan.get();
}

}  // namespace weft
