// Chaining carries out long scans. Each rank posts the value of its group's operands up to its own, which it makes from
// the post of the rank before. So a rank reads one or two posts, where a short scan reads those of all ranks before.
#pragma once

#include "plugins/collective/node/sender.hpp"
#include "plugins/collective/node/task.hpp"
#include "plugins/collective/node/tree.hpp"

namespace weft::node {

class Chaining {
 public:
  // Beyond two groups, their totals would need a scan of their own.
  static constexpr int most_ranks = 2 * scan_radix;

  Chaining(Task& task, const Tuning& tuning) : task_(task), tuning_(tuning) {}

  // Says whether it takes on the task's operation.
  bool begin();
  weft_headway advance();

 private:
  bool find(int writer, Post& post);
  bool do_round();

  Task& task_;
  const Tuning& tuning_;
  Bytes length_ = 0;
  Bytes piece_ = 0;
  std::int64_t round_ = 0;
};

}  // namespace weft::node
