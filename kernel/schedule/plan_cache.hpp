// PlanCache holds the plans that one lane has used lately, within a bound on their number and on their memory.
#pragma once

#include <array>

#include "kernel/schedule/plan.hpp"

namespace weft {

class PlanCache {
 public:
  // The plan lasts until the next call, or for as long as it is referred to.
  [[gnu::always_inline]] Result<const Plan*> find(const weft_question& fixed, const Listed* listed,
                                                  const NodeMap* map) {
    Set& set = sets_[hash(fixed, listed, map) >> (64 - set_bits)];
    for (const Ref<const Plan>& plan : set) {
      if (plan && plan->question().is(fixed, listed, map)) [[likely]]
        return plan.get();
    }
    return add(set, fixed, listed, map);
  }

 private:
  // 256 plans: a broadcast from every rank of a large node, or every size of a benchmark's sweep.
  static constexpr int set_bits = 6;
  using Set = std::array<Ref<const Plan>, 4>;  // the newest first

  [[gnu::always_inline]] static std::uint64_t hash(const weft_question& fixed, const Listed* listed,
                                                   const NodeMap* map) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::uint64_t hash = 0;
    const auto mix = [&](std::int64_t number) { hash = (hash + number) * golden_ratio; };
    mix(fixed.collective + (fixed.flags << 8) + (std::int64_t{fixed.root} << 16) + (std::int64_t{fixed.rank} << 32));
    mix(fixed.input_bytes + (std::int64_t{fixed.size} << 32));
    mix(fixed.output_bytes + reinterpret_cast<std::intptr_t>(map));
    if (listed != nullptr) {
      for (const auto number : listed->input_sizes) mix(number);
      for (const auto number : listed->output_sizes) mix(number);
      for (const auto number : listed->numbers) mix(number);
    }
    return hash;
  }

  Result<const Plan*> add(Set& set, const weft_question& fixed, const Listed* listed, const NodeMap* map);

  std::array<Set, 1 << set_bits> sets_;
  Bytes weight_ = 0;
};

}  // namespace weft
