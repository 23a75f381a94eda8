// PlanCache holds the plans that one lane has used lately, within a bound on their number and on their memory.
#pragma once

#include <array>

#include "kernel/schedule/plan.hpp"

namespace weft {

class PlanCache {
 public:
  Result<Ref<const Plan>> find(const Question& question) {
    Set& set = sets_[hash(question) >> (64 - set_bits)];
    for (const Ref<const Plan>& plan : set) {
      if (plan && plan->question() == question) [[likely]]
        return plan;
    }
    return add(set, question);
  }

 private:
  // 256 plans: a broadcast from every rank of a large node, or every size of a benchmark's sweep.
  static constexpr int set_bits = 6;
  using Set = std::array<Ref<const Plan>, 4>;  // the newest first

  static std::uint64_t hash(const Question& question) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::uint64_t hash = 0;
    const auto mix = [&](std::int64_t number) { hash = (hash + number) * golden_ratio; };
    const weft_question& fixed = question.fixed;
    mix(fixed.collective + (fixed.flags << 8) + (std::int64_t{fixed.root} << 16));
    mix(fixed.rank + (std::int64_t{fixed.size} << 24));
    mix(fixed.input_bytes);
    mix(fixed.output_bytes);
    if (question.has_lists()) {
      for (const auto number : question.input_sizes) mix(number);
      for (const auto number : question.output_sizes) mix(number);
      for (const auto number : question.numbers) mix(number);
    }
    return hash;
  }

  Result<Ref<const Plan>> add(Set& set, const Question& question);

  std::array<Set, 1 << set_bits> sets_;
  Bytes weight_ = 0;
};

}  // namespace weft
