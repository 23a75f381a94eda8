#include "kernel/schedule/plan.hpp"

#include <gtest/gtest.h>

namespace weft {
namespace {

// What the kernel says of a plan for an allreduce of 16 bytes on two ranks, with 16 bytes of scratch.
std::string verdict(std::vector<weft_step> steps) {
  const Question question{{WEFT_ALLREDUCE, 0, 0, 2, 0, WEFT_NOBODY, 16, 16, 4}};
  return Plan::make(question, std::move(steps), 16) ? "sound" : last_failure();
}

constexpr weft_place input{WEFT_INPUT, 0};
constexpr weft_place output{WEFT_OUTPUT, 0};
constexpr weft_step send_input{WEFT_SEND, 1, 16, {}, input};
constexpr weft_step wait_for_first{WEFT_WAIT, 0};

TEST(Plan, EveryTransferIsWaitedForOnce) {
  EXPECT_EQ(verdict({send_input, wait_for_first}), "sound");
  EXPECT_EQ(verdict({send_input}), "step 0 is never waited for");
  EXPECT_EQ(verdict({send_input, wait_for_first, wait_for_first}), "step 2 waits for no transfer in flight");
  EXPECT_EQ(verdict({{WEFT_WAIT, -1}}), "step 0 waits for no transfer in flight");
}

TEST(Plan, StepsStayWithinTheirBuffersAndRanks) {
  EXPECT_EQ(verdict({{WEFT_SEND, 2, 16, {}, input}}), "step 0 names no rank");
  EXPECT_EQ(verdict({{WEFT_RECEIVE, 1, 16, input}}), "step 0 writes to the input");
  EXPECT_EQ(verdict({{WEFT_RECEIVE, 1, 16, {WEFT_OUTPUT, 1}}}), "step 0 goes beyond its buffer");
  EXPECT_EQ(verdict({{WEFT_RECEIVE, 1, INT64_MAX, {WEFT_SCRATCH, INT64_MAX}}}), "step 0 goes beyond its buffer");
  EXPECT_EQ(verdict({{WEFT_RECEIVE, 1, 4, {WEFT_OUTPUT, -4}}}), "step 0 has a negative offset or length");
  EXPECT_EQ(verdict({{WEFT_RECEIVE, 1, 4, {WEFT_OUTPUT_BLOCK, 0}}}), "step 0 does not cover one listed block");
  EXPECT_EQ(verdict({{WEFT_RECEIVE, 1, 4, {7, 0}}}), "step 0 names an unknown space");
  EXPECT_EQ(verdict({{9}}), "step 0 has an unknown action");
}

TEST(Plan, LocalStepsKeepElementsWholeAndOperandsApart) {
  EXPECT_EQ(verdict({{WEFT_COMBINE, 0, 16, output, input, output}}), "sound");
  EXPECT_EQ(verdict({{WEFT_COMBINE, 0, 6, output, input, output}}), "step 0 splits an element");
  EXPECT_EQ(verdict({{WEFT_COMBINE, 0, 8, output, input, {WEFT_OUTPUT, 4}}}),
            "step 0 combines ranges that partly overlap");
  EXPECT_EQ(verdict({{WEFT_COPY, 0, 8, output, {WEFT_OUTPUT, 4}}}), "step 0 copies onto its own source");
}

}  // namespace
}  // namespace weft
