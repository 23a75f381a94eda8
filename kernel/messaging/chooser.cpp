#include "kernel/messaging/chooser.hpp"

namespace weft {
namespace {

// The other way also has costs that its timing does not show, such as where it leaves the data, so it must win clearly.
constexpr float margin = 0.75F;

}  // namespace

void Chooser::record(Choice choice, ipc::Nanoseconds time, Bytes bytes, int settling) {
  if (untimed_ != 0 || (choice.other != other_) != (samples_ >= trial_length)) return;
  costs_[samples_++] = static_cast<float>(time) / static_cast<float>(bytes);
  if (samples_ == trial_length) untimed_ = settling;
  if (samples_ < costs_.size()) return;
  const auto median = [&](bool challenger) {
    float* costs = &costs_[challenger ? trial_length : 0];
    std::nth_element(costs, costs + trial_length / 2, costs + trial_length);
    return costs[trial_length / 2];
  };
  const bool other = median(!other_) < margin * median(other_);
  rest_ = other == other_ ? std::min<std::uint16_t>(4 * rest_, longest_rest) : shortest_rest;
  other_ = other;
  untimed_ = rest_;
  samples_ = 0;
}

}  // namespace weft
