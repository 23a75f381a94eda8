#include "kernel/schedule/engagement.hpp"

#include <sched.h>

#include "kernel/messaging/waiting.hpp"
#include "kernel/schedule/workspace.hpp"

namespace weft {
namespace {

// Lingering lasts about as long as a request would have cost. If it is in vain, the ranks are not in step.
constexpr int lingering_looks = 16;
constexpr Bytes longest_lingering = 4 << 10;
constexpr int rests_after_lingering = 15;

bool is_over(weft_headway headway) { return headway != WEFT_STUCK && headway != WEFT_MOVED; }

unsigned circumstances_of_waiting() { return sharing_core() ? WEFT_IN_PROGRAM : WEFT_IN_PROGRAM | WEFT_MAY_SPIN; }

}  // namespace

constinit std::atomic<int> Engagement::crews_ = 0;

Engagement::Engagement(const Series& series, Selection& selection)
    : question_{.rank = number(series.endpoint().rank()), .size = series.local().size()},
      trouble_(series.endpoint().trouble),
      selection_(selection) {}

Engagement::~Engagement() {
  if (crew_ == nullptr) return;
  calls_->leave(crew_);
  --crews_;
}

// The place in line counts as one of the request's children, so its lane leaves it alone.
void Engagement::line_up(Request& request) {
  if (!line_.empty()) ++request.children;
  line_.push_back(&request);
}

void Engagement::leave_line() {
  line_.pop_front();
  if (line_.empty()) return pass_on_skip();
  Request& next = *line_.front();
  --next.children;
  if (next.stage == Request::Stage::waiting) next.lane->schedule(next);
}

void Engagement::skip(std::uint64_t number) {
  begun_.reset();
  skipped_ = number;
  pass_on_skip();
}

// A later operation has told the crew as much.
void Engagement::pass_on_skip() {
  if (skipped_ == Series::never || !is_free()) return;
  const std::uint64_t number = std::exchange(skipped_, Series::never);
  if (may_serve(number) && number >= operation_.number) calls_->skip(crew_, number);
}

weft_headway Engagement::wait(Lane& lane, weft_headway headway) {
  for (std::uint32_t left = bare_yields(); left > 0; --left) {
    if (is_over(headway)) return headway;
    sched_yield();
    headway = advance(WEFT_IN_PROGRAM);
  }
  for (Waiter waiter(lane.topic, this); !is_over(headway);
       headway = unless_doomed(advance(circumstances_of(lane, Driver::program)))) {
    const bool moved = poll(lane);
    waiter.after_poll(moved || headway == WEFT_MOVED);
  }
  // Only a wait finds out whether the core is shared.
  when_blocked_ = circumstances_of_waiting();
  return headway;
}

void Engagement::disband() {
  if (begun_ && !is_over(*begun_)) calls_->advance(crew_, WEFT_GIVING_UP);
  begun_.reset();
  from_ = Series::never;
}

weft_headway Engagement::give_up() {
  calls_->advance(crew_, WEFT_GIVING_UP);
  disband();
  staging_.reset();
  const int error_class = trouble_.explain().code;
  reason_ = last_failure();
  operation_.fault = {.rank = WEFT_NOBODY, .error_class = error_class, .text = reason_.c_str()};
  return WEFT_FAULTED;
}

bool Engagement::finish_plainly(Series& series, weft_headway headway) {
  headway = wait(series.endpoint().lane(), headway);
  if (headway == WEFT_FINISHED) return true;
  begun_ = headway;
  return false;
}

bool Engagement::linger(weft_headway headway) {
  if (rests_ > 0) {
    --rests_;
  } else {
    const bool is_short = operation_.question->input_bytes + operation_.question->output_bytes <= longest_lingering;
    when_blocked_ = circumstances_of_waiting();
    for (int left = is_short && !sharing_core() ? lingering_looks : 0; left > 0 && !is_over(headway); --left) {
      ipc::relax();
      headway = advance(WEFT_IN_PROGRAM);
    }
    if (headway != WEFT_FINISHED) rests_ = rests_after_lingering;
  }
  if (headway == WEFT_FINISHED) return true;
  begun_ = headway;
  return false;
}

void Engagement::combine_in_program(const weft_operation* operation, void* out, const void* left, const void* right,
                                    Bytes length) {
  static_cast<const Described*>(operation)->call->reducer.combine(
      static_cast<std::byte*>(out), static_cast<const std::byte*>(left), static_cast<const std::byte*>(right), length);
}

weft_headway Engagement::begin_elaborately(unsigned circumstances) {
  const Description& call = *operation_.call;
  if (const Description::Lists* lists = call.lists) {
    weft_buffer* next = blocks_.data();
    for (const Buffer& block : lists->input_blocks) describe(*next++, block);
    for (const Buffer& block : lists->output_blocks) describe(*next++, block);
    operation_.input_blocks = blocks_.data();
    operation_.output_blocks = blocks_.data() + lists->input_blocks.size();
    operation_.shares = lists->asked.numbers.data();
  }
  if (call.asked.element_bytes > 0 && !stage()) {
    calls_->skip(crew_, operation_.number);
    operation_.fault = {
        .rank = WEFT_NOBODY, .error_class = MPI_ERR_NO_MEM, .text = "there is no memory to pack the data"};
    return WEFT_FAULTED;
  }
  const auto headway = static_cast<weft_headway>(calls_->begin(crew_, &operation_, circumstances));
  return staging_ ? unstage(headway) : headway;
}

bool Engagement::stage() {
  const Description& call = *operation_.call;
  const auto room_for = [](const Buffer& buffer) { return buffer.plain() ? 0 : whole_lines(buffer.size()); };
  if (call.input.plain() && call.output.plain()) return true;
  has_staged_ = true;
  staging_.reset(new (std::nothrow) std::byte[room_for(call.input) + room_for(call.output)]);
  if (!staging_) return false;
  if (!call.input.plain()) {
    operation_.input = to_plugin(Buffer(staging_.get(), call.input.size()));
    call.input.pack(0, staging_.get(), call.input.size());
  }
  if (!call.output.plain()) {
    std::byte* const packed = staging_.get() + room_for(call.input);
    operation_.output = to_plugin(Buffer(packed, call.output.size()));
    if ((call.asked.flags & WEFT_IN_PLACE) != 0) call.output.pack(0, packed, call.output.size());
  }
  return true;
}

weft_headway Engagement::unstage(weft_headway headway) {
  if (!is_over(headway)) return headway;
  const Buffer& output = operation_.call->output;
  if (headway == WEFT_FINISHED && !output.plain()) {
    output.unpack(0, static_cast<const std::byte*>(operation_.output.address), output.size());
  }
  staging_.reset();
  return headway;
}

Error explain(const weft_fault& fault) {
  if (fault.rank == WEFT_NOBODY) return fail(fault.error_class, "{}", fault.text);
  if (fault.sent >= 0) return length_mismatch(Rank{fault.rank}, fault.sent, fault.expected);
  return fail(MPI_ERR_COUNT,
              "rank {} has left the collective without sending the {} bytes that this rank expects; its call failed, "
              "or its counts and datatypes describe another amount of data",
              fault.rank, fault.expected);
}

}  // namespace weft
