// Engagement is a mover's part in one series: the attempts to get it a crew, and then that crew and the line of
// operations that wait for it. The lane's lock guards it, except for a blocking operation that has the crew to itself.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "kernel/offer/conversions.hpp"
#include "kernel/schedule/description.hpp"
#include "kernel/schedule/series.hpp"
#include "schemas/mover.h"

namespace weft {

struct Request;

class Engagement : public Object {
 public:
  explicit Engagement(Selection& selection) : selection_(selection) {}
  ~Engagement() override;

  // Has the ranks try for a crew in the background, to serve from the turn `from` on. It follows the attempts before
  // it, those of `former` included.
  void attempt(Series& series, std::uint64_t from, std::uint64_t uses, Ref<Engagement> former);
  bool is_attempting() const { return !attempts_.empty(); }
  bool has_crew() const { return crew_ != nullptr; }
  // If so, it does once has_crew(), unless this has turned false by then.
  bool may_serve(std::uint64_t number) const { return number >= from_; }
  bool is_free() const { return has_crew() && line_.empty(); }

  // An operation is not advanced again until it is the first in line.
  void line_up(Request& request);
  bool is_first(const Request& request) const { return line_.front() == &request; }
  void leave_line();
  // This rank takes no part in that turn.
  void skip(std::uint64_t number);

  // As the mover's calls. The description must last until the operation is over.
  [[gnu::always_inline]] weft_headway begin(const Description& call, std::uint64_t number, unsigned circumstances) {
    operation_.number = number;
    operation_.question = &call.asked;
    describe(operation_.input, call.input);
    describe(operation_.output, call.output);
    operation_.combine = reinterpret_cast<weft_combine*>(call.reducer.kernel());
    operation_.call = &call;
    if (call.lists != nullptr || !call.input.plain() || !call.output.plain()) [[unlikely]] {
      return begin_elaborately(circumstances);
    }
    return static_cast<weft_headway>(calls_->begin(crew_, &operation_, circumstances));
  }
  weft_headway advance(unsigned circumstances) {
    const auto outcome = static_cast<weft_headway>(calls_->advance(crew_, circumstances));
    return staging_ ? unstage(outcome) : outcome;
  }
  // After WEFT_FAULTED.
  const weft_fault& fault() const { return operation_.fault; }

 private:
  class Attempt;
  struct Described : weft_operation {
    const Description* call;
  };

  // Field by field: see Schedule::set.
  static void describe(weft_buffer& described, const Buffer& buffer) {
    described.address = buffer.address();
    described.size = buffer.size();
    described.layout = reinterpret_cast<const weft_type*>(buffer.layout());
    described.memory = static_cast<std::int32_t>(buffer.kind());
  }
  static void combine_in_program(const weft_operation* operation, void* out, const void* left, const void* right,
                                 Bytes length);
  weft_headway begin_elaborately(unsigned circumstances);
  bool stage();
  weft_headway unstage(weft_headway outcome);
  void conclude_attempt(weft_crew* crew);
  void pass_on_skip();

  const weft_mover_calls* calls_ = nullptr;
  weft_crew* crew_ = nullptr;
  std::uint64_t from_ = Series::never;
  std::deque<Request*> line_;
  Described operation_{{.combine_in_program = combine_in_program}};
  std::unique_ptr<std::byte[]> staging_;  // packed copies of the scattered buffers of a reduction
  std::vector<weft_buffer> blocks_;

  Selection& selection_;
  std::vector<std::uint64_t> attempts_;    // the first turn that each undecided one is for
  std::uint64_t skipped_ = Series::never;  // the latest turn that the crew has yet to hear was skipped
};

[[gnu::cold]] Error explain(const weft_fault& fault);

// Waits until no attempt is under way, since the other ranks may need this one to finish theirs.
void finish_engaging();

}  // namespace weft
