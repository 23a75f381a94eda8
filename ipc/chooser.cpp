#include "ipc/chooser.hpp"

#include <atomic>

namespace weft::ipc {
namespace {

// The other way must win clearly.
constexpr float margin = 0.9F;

}  // namespace

Nanoseconds Chooser::time_after_stores() {
  static thread_local std::atomic<int> word;
  word.exchange(0);
  return now();
}

void Chooser::record(Choice choice, Use use, int settling) {
  if (untimed_ != 0 || (choice.other != other_) != (samples_ >= trial_length)) return;
  periods_[samples_] = static_cast<float>(use.period);
  costs_[samples_++] = static_cast<float>(use.time) / static_cast<float>(use.bytes);
  if (samples_ == trial_length) untimed_ = settling;
  if (samples_ < costs_.size()) return;
  // Of two messages that start together, the first is charged most of the time that both take. So pairs count.
  const auto median = [&](const Samples& samples, bool other) {
    const float* const trial = &samples[other == other_ ? 0 : trial_length];
    std::array<float, trial_length / 2> pairs{};
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) pairs[pair] = trial[2 * pair] + trial[2 * pair + 1];
    std::ranges::sort(pairs);
    return pairs[pairs.size() / 2];
  };
  // It must not slow the program as a whole, as by leaving data in a distant cache. There is no margin for that: two
  // ranks that have both gone wrong each see the same period either way.
  const bool other =
      median(costs_, true) < margin * median(costs_, false) && median(periods_, true) <= median(periods_, false);
  rest_ = other == other_ ? std::min<std::uint16_t>(4 * rest_, longest_rest) : shortest_rest;
  other_ = other;
  untimed_ = rest_;
  samples_ = 0;
}

}  // namespace weft::ipc
