// Formula is a fixed order in which to combine the operands of ranks.
#pragma once

#include <span>
#include <vector>

#include "plugins/collective/node/task.hpp"

namespace weft::node {

// In postfix order: ranks, and `merge` for combining the two values before it.
using Terms = std::vector<int>;
constexpr int merge = -1;

class Formula {
 public:
  Formula() = default;
  explicit Formula(const Terms& terms);

  // `operands` are by rank. `out` is one of them, or apart from all.
  void evaluate(const Task& task, std::span<const std::byte* const> operands, std::byte* out, Bytes length);

 private:
  // Each names a rank's operand, or by its complement a piece of scratch. The last result goes to the output instead.
  struct Step {
    int out;
    int left;
    int right;
  };
  struct alignas(ipc::cache_line) Line {
    std::byte bytes[ipc::cache_line];
  };

  std::vector<Step> steps_;
  int only_operand_ = 0;  // if there is no step
  int scratch_count_ = 0;
  std::vector<Line> scratch_;
};

}  // namespace weft::node
