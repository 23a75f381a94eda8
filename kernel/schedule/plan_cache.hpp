// PlanCache holds the plans that one lane has used lately, within a bound on their number and on their memory.
#pragma once

#include <algorithm>
#include <array>

#include "kernel/schedule/plan.hpp"

namespace weft {

class Planner;

class PlanCache {
 public:
  // A question that is looked up without being copied, and whom it is put to.
  struct Key {
    Planner& planner;
    const weft_question& fixed;
    const Listed* listed;  // null stands for empty lists, which most questions have
    const NodeMap* node_map;
    // Blocks count as having at most this many bytes: 1 for an outline.
    Bytes longest;

    Bytes size(Bytes given) const { return std::min(given, longest); }
    // The total of listed blocks follows from them.
    Bytes input_bytes() const { return fixed.input_blocks > 0 ? 0 : size(fixed.input_bytes); }
    Bytes output_bytes() const { return fixed.output_blocks > 0 ? 0 : size(fixed.output_bytes); }
  };

  // The plan lasts until the next call, or for as long as it is referred to.
  [[gnu::always_inline]] Result<const Plan*> find(const Key& key) {
    Set& set = sets_[hash(key) >> (64 - set_bits)];
    for (const Entry& entry : set) {
      if (entry.planner == &key.planner && is(entry.plan->question(), key)) [[likely]]
        return entry.plan.get();
    }
    return add(set, key);
  }

 private:
  struct Entry {
    const Planner* planner = nullptr;
    Ref<const Plan> plan;
  };

  // 256 plans: a broadcast from every rank of a large node, or every size of a benchmark's sweep.
  static constexpr int set_bits = 6;
  using Set = std::array<Entry, 4>;  // the newest first

  [[gnu::always_inline]] static std::uint64_t hash(const Key& key) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const weft_question& fixed = key.fixed;
    std::uint64_t hash = 0;
    const auto mix = [&](std::int64_t number) { hash = (hash + number) * golden_ratio; };
    mix(fixed.collective + (fixed.flags << 8) + (std::int64_t{fixed.root} << 16) + (std::int64_t{fixed.rank} << 32));
    mix(key.input_bytes() + (std::int64_t{fixed.size} << 32));
    mix(key.output_bytes() + reinterpret_cast<std::intptr_t>(key.node_map));
    if (key.listed != nullptr) {
      for (const auto size : key.listed->input_sizes) mix(key.size(size));
      for (const auto size : key.listed->output_sizes) mix(key.size(size));
      for (const auto number : key.listed->numbers) mix(number);
    }
    return hash;
  }

  // Field by field: a wide load of what was just stored narrow would wait for all earlier stores.
  [[gnu::always_inline]] static bool is(const Question& question, const Key& key) {
    const weft_question& one = question.fixed;
    const weft_question& other = key.fixed;
    return one.collective == other.collective && one.flags == other.flags && one.rank == other.rank &&
           one.size == other.size && one.remote_size == other.remote_size && one.root == other.root &&
           one.element_bytes == other.element_bytes && one.input_blocks == other.input_blocks &&
           one.output_blocks == other.output_blocks && question.node_map == key.node_map &&
           (one.input_blocks > 0 || one.input_bytes == key.input_bytes()) &&
           (one.output_blocks > 0 || one.output_bytes == key.output_bytes()) &&
           (key.listed == nullptr || has_lists_of(question.listed, key));
  }

  // The numbers of blocks and ranks are the same.
  [[gnu::always_inline]] static bool has_lists_of(const Listed& listed, const Key& key) {
    const auto same = [](const auto& kept, const auto& given, Bytes longest) {
      bool equal = true;
      for (std::size_t index = 0; index < given.size(); ++index)
        equal &= kept[index] == std::min(given[index], longest);
      return equal;
    };
    return same(listed.input_sizes, key.listed->input_sizes, key.longest) &&
           same(listed.output_sizes, key.listed->output_sizes, key.longest) &&
           listed.numbers.size() == key.listed->numbers.size() && same(listed.numbers, key.listed->numbers, INT64_MAX);
  }

  Result<const Plan*> add(Set& set, Key key);

  std::array<Set, 1 << set_bits> sets_;
  Bytes weight_ = 0;
};

}  // namespace weft
