// Engagement is a mover's part in one series: the attempts to get it a crew, and then that crew and the line of
// operations that wait for it. The lane's lock guards it, except for a blocking operation that has the crew to itself.
#pragma once

#include <climits>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "kernel/messaging/lane.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/schedule/description.hpp"
#include "kernel/schedule/series.hpp"
#include "schemas/mover.h"

namespace weft {

// A collective on buffers that are each one run of bytes.
struct PlainCall {
  weft_collective collective;
  std::uint32_t flags = 0;
  int root = WEFT_NOBODY;
  const void* input = nullptr;
  Bytes input_size = 0;
  void* output = nullptr;
  Bytes output_size = 0;
  CombineKernel combine = nullptr;
  Bytes element_size = 0;
};

// Stands for the blocks of a buffer that is not listed. Any other gives a rank's block, of negative size if not plain.
struct Unlisted {};
// Stands for those of a reduce-scatter's operand, which is as long as they are together.
template <class Integer>
struct Shares {
  const Integer* counts;
};

// What a mover is told when an operation is advanced. A wait arms the doorbell, and polls once more before it sleeps.
inline unsigned circumstances_of(const Lane& lane, Driver driver) {
  const bool armed = (lane.own.doorbell.armed() & lane.topic) != 0;
  return (driver == Driver::program ? WEFT_IN_PROGRAM : 0) | (armed ? WEFT_MAY_SLEEP : 0);
}

class Engagement : public Object {
 public:
  Engagement(const Series& series, Selection& selection);
  ~Engagement() override;

  // Has the ranks try for a crew in the background, to serve from the turn `from` on. It follows the attempts before
  // it, those of `former` included.
  void attempt(Series& series, std::uint64_t from, std::uint64_t uses, Ref<Engagement> former);
  // How many have a crew in this process.
  static int crew_count() { return crews_; }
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
    if (begun_) [[unlikely]] {
      return *std::exchange(begun_, std::nullopt);
    }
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
  // For a persistent collective, whose description is the same at each start.
  bool has_described(const Description& call) const { return operation_.call == &call && !has_staged_; }
  [[gnu::always_inline]] weft_headway begin_again(std::uint64_t number, unsigned circumstances) {
    operation_.number = number;
    return static_cast<weft_headway>(calls_->begin(crew_, &operation_, circumstances));
  }
  weft_headway advance(unsigned circumstances) {
    const auto headway = static_cast<weft_headway>(calls_->advance(crew_, circumstances));
    return staging_ ? unstage(headway) : headway;
  }
  // For a blocking call that has the crew to itself: advances the operation and the lane until it is over.
  weft_headway wait(Lane& lane, weft_headway headway);
  // An operation that is stuck is over, as far as this rank goes, once the endpoint's collectives are doomed.
  weft_headway unless_doomed(weft_headway headway) {
    return headway == WEFT_STUCK && trouble_.doomed() ? give_up() : headway;
  }
  // The crew begins no other operation, and gives up one that a shortcut has begun.
  void disband();
  // After WEFT_FAULTED.
  const weft_fault& fault() const { return operation_.fault; }
  // The latest.
  const weft_operation& operation() const { return operation_; }

  // The same for a call that need not wait, but is spared a request if it does for a moment. Unless that finishes the
  // operation, the next begin() takes it up where it is.
  bool linger(weft_headway headway);

  // The shortest way through a collective, for one that needs no description. Unless it succeeds, the caller must go
  // the usual way, which then finds how far it has come, if it was begun at all.
  template <bool Blocks>
  [[gnu::always_inline]] static bool run_plainly(Series& series, const PlainCall& call, auto inputs, auto outputs) {
    Engagement* const self = series.engagement();
    Series::Turn turn;
    if (self == nullptr || !self->take_free_turn(series, turn)) return false;
    self->describe(call, turn.number);
    if (self->list<WEFT_INPUT>(inputs) && self->list<WEFT_OUTPUT>(outputs)) {
      const auto headway = static_cast<weft_headway>(
          self->calls_->begin(self->crew_, &self->operation_, Blocks ? self->when_blocked() : self->when_lingering()));
      if (headway == WEFT_FINISHED || (Blocks ? self->finish_plainly(series, headway) : self->linger(headway)))
        return true;
    }
    series.give_back();
    return false;
  }
  // Takes the series' next turn if this has a crew for it at once.
  [[gnu::always_inline]] bool take_free_turn(Series& series, Series::Turn& turn) const {
    return series.endpoint().quick_lane().mutex.if_favoured([&]() __attribute__((always_inline)) {
      return is_free() && may_serve(series.count()) && series.take_usual(turn);
    });
  }
  unsigned when_lingering() const { return rests_ == 0 ? when_blocked_ : unsigned{WEFT_IN_PROGRAM}; }
  unsigned when_blocked() const { return when_blocked_; }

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
  [[gnu::always_inline]] void describe(const PlainCall& call, std::uint64_t number) {
    question_.collective = call.collective;
    question_.flags = call.flags;
    question_.root = call.root;
    question_.input_bytes = call.input_size;
    question_.output_bytes = call.output_size;
    question_.element_bytes = call.element_size;
    question_.input_blocks = question_.output_blocks = 0;
    operation_.number = number;
    operation_.question = &question_;
    describe(operation_.input, Buffer(call.input, call.input_size));
    describe(operation_.output, Buffer(call.output, call.output_size));
    operation_.combine = reinterpret_cast<weft_combine*>(call.combine);
  }
  template <weft_space>
  static bool list(Unlisted /*none*/) {
    return true;
  }
  template <weft_space, class Integer>
  [[gnu::always_inline]] bool list(Shares<Integer> given) {
    Bytes total = 0;
    for (int rank = 0; rank < question_.size; ++rank) {
      const Count count = given.counts[rank];
      if (count < 0 || count > INT_MAX) return false;
      shares_[rank] = count * question_.element_bytes;
      if (__builtin_add_overflow(total, shares_[rank], &total)) return false;
    }
    operation_.shares = shares_.data();
    const bool in_place = (question_.flags & WEFT_IN_PLACE) != 0;
    (in_place ? question_.output_bytes : question_.input_bytes) = total;
    (in_place ? operation_.output : operation_.input).size = total;
    return true;
  }
  template <weft_space Space>
  [[gnu::always_inline]] bool list(auto block_of) {
    constexpr bool is_input = Space == WEFT_INPUT;
    const int ranks = question_.size;
    weft_buffer* const blocks = blocks_.data() + (is_input ? 0 : ranks);
    Bytes total = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Buffer block = block_of(rank);
      if (block.size() < 0) return false;
      describe(blocks[rank], block);
      total += block.size();
    }
    (is_input ? operation_.input_blocks : operation_.output_blocks) = blocks;
    (is_input ? question_.input_blocks : question_.output_blocks) = ranks;
    (is_input ? question_.input_bytes : question_.output_bytes) = total;
    return true;
  }
  bool finish_plainly(Series& series, weft_headway headway);
  static void combine_in_program(const weft_operation* operation, void* out, const void* left, const void* right,
                                 Bytes length);
  weft_headway begin_elaborately(unsigned circumstances);
  bool stage();
  weft_headway unstage(weft_headway headway);
  void conclude_attempt(weft_crew* crew);
  void pass_on_skip();
  [[gnu::cold]] weft_headway give_up();

  static std::atomic<int> crews_;

  const weft_mover_calls* calls_ = nullptr;
  weft_crew* crew_ = nullptr;
  std::uint64_t from_ = Series::never;
  unsigned when_blocked_ = WEFT_IN_PROGRAM;
  int rests_ = 0;                      // unfinished operations until the next that lingers
  std::optional<weft_headway> begun_;  // how far the operation that is to be begun next has come already
  std::deque<Request*> line_;
  weft_question question_;
  Described operation_{{.combine_in_program = combine_in_program}};
  std::unique_ptr<std::byte[]> staging_;  // packed copies of the scattered buffers of a reduction
  bool has_staged_ = false;
  // From the first attempt on, these have room for two and for one for each rank.
  std::vector<weft_buffer> blocks_;
  std::vector<Bytes> shares_;

  std::string reason_;  // why it was given up
  const Trouble& trouble_;
  Selection& selection_;
  bool has_resigned_ = false;              // an attempt has failed
  std::vector<std::uint64_t> attempts_;    // the first turn that each undecided one is for
  std::uint64_t skipped_ = Series::never;  // the latest turn that the crew has yet to hear was skipped
};

[[gnu::cold]] Error explain(const weft_fault& fault);

// Has the other ranks told, once they ask, that this one stays out of all attempts of the series with the call's tag.
[[gnu::cold]] void refuse_attempts(Lane& lane, const Description& call);

// Waits until no attempt is under way, since the other ranks may need this one to finish theirs.
void finish_engaging();

}  // namespace weft
