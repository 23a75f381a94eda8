// Asks the classic planner as the kernel would, but with any crossover points and any placement.
#pragma once

#include <gtest/gtest.h>

#include "kernel/schedule/plan.hpp"
#include "plugins/collective/classic/planner.hpp"

namespace weft::simulator {

// No blocks stand for one node.
inline Ref<const Plan> plan_for(const Question& question, const classic::Tuning& tuning, const NodeBlocks& blocks) {
  weft_question_lists lists = question.lists();
  lists.node_blocks = blocks.data();
  lists.node_block_count = std::ssize(blocks);
  classic::Planner planner(question.fixed, lists, tuning);
  const classic::Draft& draft = planner.plan();
  auto plan = Plan::make(question, draft.steps(), draft.scratch_bytes());
  EXPECT_TRUE(plan) << last_failure();
  return plan.take();
}

}  // namespace weft::simulator
