#include "kernel/schedule/schedule.hpp"

#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/schedule/device_run.hpp"
#include "kernel/schedule/inquiry.hpp"

namespace weft {

Error length_mismatch(Rank sender, Bytes sent, Bytes expected) {
  return fail(
      sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
      "rank {} sends {} bytes where this rank expects {}; counts and datatypes must describe the same amount of "
      "data on both sides",
      number(sender), sent, expected);
}

Schedule::Lists& Schedule::lists() {
  if (call_.lists == nullptr) call_.lists = (own_lists_ = std::make_unique<Lists>()).get();
  return *call_.lists;
}

void Schedule::add_input_block(const Buffer& block) {
  lists().input_blocks.emplace_back().assign(block);
  call_.lists->asked.input_sizes.push_back(block.size());
  call_.asked.input_bytes += block.size();
  ++call_.asked.input_blocks;
}

void Schedule::add_output_block(const Buffer& block) {
  lists().output_blocks.emplace_back().assign(block);
  call_.lists->asked.output_sizes.push_back(block.size());
  call_.asked.output_bytes += block.size();
  ++call_.asked.output_blocks;
}

void Schedule::set_neighbours(const Neighbours& neighbours) {
  if (neighbours.cartesian) call_.asked.flags |= WEFT_CARTESIAN;
  for (const auto ranks : {neighbours.destinations, neighbours.sources}) {
    for (const int rank : ranks) lists().asked.numbers.push_back(rank == MPI_PROC_NULL ? WEFT_NOBODY : rank);
  }
}

bool Schedule::shorten_own_output(Bytes sent) {
  if (!call_.has_private_lengths()) return false;
  const bool listed = call_.asked.output_blocks > 0;
  Buffer& block = listed ? call_.lists->output_blocks[call_.asked.rank] : call_.output;
  const Datatype* const type = block.layout();
  if (sent > block.size() || (type != nullptr && sent % type->size() != 0)) return false;
  call_.asked.output_bytes -= block.size() - sent;
  if (listed) call_.lists->asked.output_sizes[call_.asked.rank] = sent;
  block = block.part(0, sent);
  return true;
}

void Schedule::keep_types() {
  const auto keep = [&](const Buffer& buffer) {
    if (buffer.layout() == nullptr || (!kept_types_.empty() && kept_types_.back() == buffer.layout())) return;
    kept_types_.emplace_back(buffer.layout());
  };
  keep(call_.input);
  keep(call_.output);
  if (call_.lists == nullptr) return;
  for (const Buffer& block : call_.lists->input_blocks) keep(block);
  for (const Buffer& block : call_.lists->output_blocks) keep(block);
}

bool Schedule::take_turn(Series& series) {
  if (!series.take(turn_)) return false;
  if (turn_.engagement != nullptr && call_.endpoint.trouble.doomed()) turn_.engagement->disband();
  return size_up_turn();
}

void Schedule::await_turn(Team& team) {
  Lane& lane = call_.endpoint.lane();
  wait_until(lane.topic, [&] {
    const std::lock_guard lock(lane);
    return take_turn(team);
  });
}

// Ranks may start their persistent collectives in any order, so the starts of each are a series of their own.
void Schedule::persist(Team& team) {
  call_.tag = team.next_persistent_tag();
  starts_ = std::make_unique<Series>(team.endpoint(), team.local(), call_.tag, team.bequeath());
  if (call_.asked.collective == WEFT_NEIGHBOUR_EXCHANGE) starts_->never_engage();
}

void Schedule::note_refusal() {
  Lane& lane = call_.endpoint.lane();
  const std::lock_guard lock(lane);
  call_.turn = starts_ ? Description::every_turn : turn_.number;
  Inquiry::of(lane).note_refusal(call_);
  if (starts_) refuse_attempts(lane, call_);
  if (devices_present()) DeviceRun::note_refusal(lane, call_);
}

void Schedule::skip_turn() {
  const std::lock_guard lock(call_.endpoint.lane());
  turn_.engagement->skip(turn_.number);
}

Result<> Schedule::wait_for_crew(Engagement& engagement, weft_headway headway) {
  headway = engagement.wait(call_.endpoint.lane(), headway);
  if (headway == WEFT_DECLINED) return weft::run(call_.endpoint, *this);
  return headway == WEFT_FINISHED ? Result<>() : explain(engagement.fault());
}

bool Schedule::rerun_in_a_moment() {
  Engagement* const engagement = starts_->engagement();
  Series::Turn turn;
  if (engagement == nullptr || !engagement->has_described(call_) || !engagement->take_free_turn(*starts_, turn)) {
    return false;
  }
  if (!may_need_vote()) {
    const weft_headway headway = engagement->begin_again(turn.number, engagement->when_lingering());
    if (headway == WEFT_FINISHED || engagement->linger(headway)) return true;
  }
  starts_->give_back();
  return false;
}

Result<> Schedule::start(Lane& lane) {
  run_.forget_failure();
  stage_ = Stage::paused;
  return starts_ && !take_turn(*starts_) ? Result<>() : set_out(lane);
}

Result<> Schedule::set_out(Lane& lane) {
  if (devices_present()) device_run_ = DeviceRun::open(team_, starts_ ? *starts_ : team_, call_, turn_);
  if (turn_.engagement == nullptr) return device_run_ ? Result<>() : start_plan(lane);
  engagement_ = std::exchange(turn_.engagement, nullptr);
  engagement_->line_up(*lane.parent);
  stage_ = Stage::in_line;
  return {};
}

Result<> Schedule::start_plan(Lane& lane) {
  stage_ = Stage::planned;
  call_.turn = turn_.number;
  if (call_.endpoint.trouble.doomed()) [[unlikely]] {
    // The program hears of it when it completes the request.
    run_.remember(call_.endpoint.trouble.explain());
    stage_ = Stage::over;
    return {};
  }
  return bystander_ ? Result<>() : run_.start(lane, *WEFT_TRY(turn_.selection->planner()));
}

Progress Schedule::advance(Lane& lane, Driver driver) {
  if (device_run_) [[unlikely]] {
    return advance_for_devices(lane, driver);
  }
  if (stage_ == Stage::planned && bystander_) return Progress::done;
  if (stage_ == Stage::planned) {
    if (!lane.remote || call_.asked.collective != WEFT_NEIGHBOUR_EXCHANGE) return run_.advance(lane, driver);
    // In a dimension of two ranks, both neighbours are one.
    lane.remote->board().gather();
    const Progress progress = run_.advance(lane, driver);
    lane.remote->board().flush();
    return progress;
  }
  if (stage_ == Stage::over) return Progress::done;
  if (stage_ != Stage::paused) return advance_in_line(lane, driver);
  return take_turn(*starts_) ? go_on(lane, driver, set_out(lane)) : Progress::none;
}

bool Schedule::concerns_devices() const { return DeviceRun::concerns(call_); }

// It keeps its place in the mover's line meanwhile, which all ranks must pass in one order.
Progress Schedule::advance_for_devices(Lane& lane, Driver driver) {
  if (engagement_ && !engagement_->is_first(*lane.parent)) return Progress::none;
  if (const Progress progress = device_run_->advance(lane, driver); progress != Progress::done) return progress;
  const DeviceRun::Verdict verdict = device_run_->verdict();
  if (const Result<> outcome = device_run_->outcome(); !outcome) run_.remember(outcome.error());
  device_run_.reset();
  if (engagement_ && verdict == DeviceRun::Verdict::as_usual) return go_on(lane, driver, {});
  if (engagement_) std::exchange(engagement_, nullptr)->leave_line();
  return verdict == DeviceRun::Verdict::over ? Progress::done : go_on(lane, driver, start_plan(lane));
}

Progress Schedule::advance_in_line(Lane& lane, Driver driver) {
  Engagement& engagement = *engagement_;
  weft_headway headway = WEFT_DECLINED;
  if (stage_ == Stage::moving) {
    headway = engagement.unless_doomed(engagement.advance(circumstances_of(lane, driver)));
  } else if (!engagement.is_first(*lane.parent)) {
    return Progress::none;
  } else if (engagement.may_serve(turn_.number)) {
    if (!engagement.has_crew()) return Progress::none;
    stage_ = Stage::moving;
    headway = engagement.begin(call_, turn_.number, circumstances_of(lane, driver));
  }
  if (headway == WEFT_STUCK) return Progress::none;
  if (headway == WEFT_MOVED) return Progress::some;
  if (headway == WEFT_FAULTED) run_.remember(explain(engagement.fault()));
  engagement.leave_line();
  engagement_.reset();
  return headway == WEFT_DECLINED ? go_on(lane, driver, start_plan(lane)) : Progress::done;
}

// After a start that had been put off, whose failure can only be told at the end.
Progress Schedule::go_on(Lane& lane, Driver driver, Result<> started) {
  if (started) return advance(lane, driver) == Progress::done ? Progress::done : Progress::some;
  run_.remember(started.error());
  return Progress::done;
}

Result<> Schedule::finish(Status& /*status*/) { return run_.finish(); }

}  // namespace weft
