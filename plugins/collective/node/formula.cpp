#include "plugins/collective/node/formula.hpp"

#include <algorithm>

#include "plugins/collective/node/region.hpp"

namespace weft::node {
namespace {

// Partial results of this length stay in the first cache.
constexpr Bytes usual_batch = 4096;

}  // namespace

Formula::Formula(const Terms& terms) {
  std::vector<int> values;
  std::vector<int> spare;
  for (const int term : terms) {
    if (term != merge) {
      values.push_back(term);
      continue;
    }
    const int right = values.back();
    values.pop_back();
    const int left = values.back();
    // A function of the program's writes to its right operand, so the result never replaces the left.
    if (right >= 0 && spare.empty()) spare.push_back(~scratch_count_++);
    const int out = right < 0 ? right : spare.back();
    if (right >= 0) spare.pop_back();
    if (left < 0) spare.push_back(left);
    steps_.push_back({out, left, right});
    values.back() = out;
  }
  if (steps_.empty() && !values.empty()) only_operand_ = values.front();
}

void Formula::evaluate(const Task& task, std::span<const std::byte* const> operands, std::byte* out, Bytes length) {
  if (length == 0) return;
  if (steps_.empty()) {
    if (out != operands[only_operand_]) fetch(out, operands[only_operand_], length);
    return;
  }
  if (steps_.size() == 1) return task.combine(out, operands[steps_[0].left], operands[steps_[0].right], length);

  const Bytes unit = task.question().element_bytes;
  const Bytes batch = length <= usual_batch ? length : std::max(usual_batch / unit, Bytes{1}) * unit;
  const Bytes lines = (batch + ipc::cache_line - 1) / ipc::cache_line;
  if (std::ssize(scratch_) < scratch_count_ * lines) scratch_.resize(scratch_count_ * lines);
  const auto scratch = [&](int name) { return reinterpret_cast<std::byte*>(&scratch_[~name * lines]); };
  for (Bytes at = 0; at < length; at += batch) {
    const auto value = [&](int name) { return name < 0 ? scratch(name) : operands[name] + at; };
    for (const Step& step : steps_) {
      task.combine(&step == &steps_.back() ? out + at : scratch(step.out), value(step.left), value(step.right),
                   std::min(batch, length - at));
    }
  }
}

}  // namespace weft::node
