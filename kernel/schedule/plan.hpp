// Plan is a planner's answer, checked so that running it cannot stray outside its buffers or leave a transfer behind.
#pragma once

#include <array>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <vector>

#include "kernel/error/result.hpp"
#include "kernel/object/object.hpp"
#include "kernel/schedule/question.hpp"

namespace weft {

// A plan belongs to one lane, whose lock guards its count of references.
class Plan : public boost::intrusive_ref_counter<Plan, boost::thread_unsafe_counter> {
 public:
  // What the steps do with the input or the output.
  struct Use {
    Bytes grain = 0;  // divides every offset and length
    bool combined = false;
    bool written = false;
  };

  static Result<Ref<const Plan>> make(const Question& question, std::vector<weft_step> steps, Bytes scratch_bytes);

  const Question& question() const { return question_; }
  const std::vector<weft_step>& steps() const { return steps_; }
  Bytes scratch_bytes() const { return scratch_bytes_; }
  const Use& use(weft_space space) const { return uses_[space]; }
  // The memory that it holds.
  Bytes weight() const;

 private:
  Plan(const Question& question, std::vector<weft_step> steps, Bytes scratch_bytes);

  // These give what is wrong, or null.
  const char* admit(const weft_step& step);
  const char* admit(const weft_place& place, Bytes length);

  Question question_;
  std::vector<weft_step> steps_;
  Bytes scratch_bytes_;
  std::array<Use, WEFT_OUTPUT_BLOCK + 1> uses_;
};

}  // namespace weft
