#include "ipc/chooser.hpp"

#include <atomic>

namespace weft::ipc {
namespace {

// The other way must win clearly.
constexpr float margin = 0.9F;
// It loses anyway if the program as a whole is this much slower with it, as when it leaves data in a distant cache.
constexpr float setback = 1.2F;

}  // namespace

Nanoseconds Chooser::time_after_stores() {
  static thread_local std::atomic<int> word;
  word.exchange(0);
  return now();
}

void Chooser::record(Choice choice, Use use, int settling) {
  if (untimed_ != 0 || (choice.other != other_) != (samples_ >= trial_length)) return;
  periods_[samples_ / trial_length] += static_cast<float>(use.period);
  costs_[samples_++] = static_cast<float>(use.time) / static_cast<float>(use.bytes);
  if (samples_ == trial_length) untimed_ = settling;
  if (samples_ < costs_.size()) return;
  const auto median = [&](bool challenger) {
    float* costs = &costs_[challenger ? trial_length : 0];
    std::nth_element(costs, costs + trial_length / 2, costs + trial_length);
    return costs[trial_length / 2];
  };
  const bool other =
      median(!other_) < margin * median(other_) && periods_[other_ ? 0 : 1] <= setback * periods_[other_ ? 1 : 0];
  rest_ = other == other_ ? std::min<std::uint16_t>(4 * rest_, longest_rest) : shortest_rest;
  other_ = other;
  untimed_ = rest_;
  samples_ = 0;
  periods_ = {};
}

}  // namespace weft::ipc
