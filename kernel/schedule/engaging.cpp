// How the ranks of a series get a crew: the first founds one and invites the others, and then they vote.
#include <optional>

#include "kernel/control/job.hpp"
#include "kernel/host/plugin.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/request/life_cycle.hpp"
#include "kernel/schedule/engagement.hpp"
#include "kernel/schedule/inquiry.hpp"
#include "kernel/schedule/plan_run.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {
namespace {

constinit std::atomic<int> attempts_under_way = 0;

struct Letter {
  std::uint64_t sender;  // tells which plugin has founded a crew; 0 if none has
  weft_invitation invitation;
};

}  // namespace

class Engagement::Attempt final : public Operation {
 public:
  Attempt(Engagement& engagement, const Series& series, std::uint64_t uses, Ref<Engagement> former)
      : engagement_(&engagement),
        former_(std::move(former)),
        from_(engagement.attempts_.back()),
        uses_(uses),
        call_(series.endpoint(), series.local(), WEFT_BROADCAST, series.tag() | Team::engaging_bit) {
    ++attempts_under_way;
  }
  Attempt(const Attempt&) = delete;
  ~Attempt() override { --attempts_under_way; }

  // Here the thread is the program's, which is the one to load a plugin.
  Result<> start(Lane& /*lane*/) override {
    engagement_->calls_ = engagement_->selection_.mover();
    engagement_->blocks_.resize(2 * static_cast<std::size_t>(call_.asked.size));
    engagement_->shares_.resize(call_.asked.size);
    return {};
  }

  Progress advance(Lane& lane, Driver driver) override {
    if (stage_ == Stage::queued) {
      // All attempts of a series have one tag, so they take turns.
      if ((former_ && former_->is_attempting()) || engagement_->attempts_.front() != from_) return Progress::none;
      former_.reset();
      if (engagement_->has_crew() || engagement_->has_resigned_) return conclude();
      if (!invite(lane)) return resign(lane);
    }
    const Progress progress = run_.advance(lane, driver);
    if (progress != Progress::done) return progress;
    if (!run_.finish()) return resign(lane);
    if (stage_ == Stage::voting) agreed_ = vote_ != 0;
    if (stage_ == Stage::voting || letter_.sender == 0) return conclude();
    if (!vote(lane)) return resign(lane);
    return advance(lane, driver) == Progress::done ? Progress::done : Progress::some;
  }

 private:
  enum class Stage : std::uint8_t { queued, inviting, voting };

  bool is_first() const { return call_.asked.rank == 0; }
  std::uint64_t signature() const {
    return std::hash<std::string>()(title(*engagement_->selection_.mover_plugin())) | 1;
  }

  template <class Call>
  weft_crew* ask_mover(Call call) const {
    std::vector<weft_peer> members;
    members.reserve(call_.local.size());
    for (int rank = 0; rank < call_.local.size(); ++rank) {
      const ProcessName member = call_.local.member(Rank{rank});
      members.push_back({static_cast<std::uint64_t>(member.job), number(member.rank)});
    }
    const weft_series series{call_.asked.rank,
                             call_.asked.size,
                             members.data(),
                             number(call_.endpoint.context()),
                             uses_,
                             joined_job()->crowded ? 1 : 0};
    return call(&series, &letter_.invitation);
  }

  // Its runs are numbered, so that an inquiry ends them if a rank will never take part.
  bool start_run(Lane& lane) {
    call_.turn = 2 * from_ + (stage_ == Stage::voting ? 1 : 0);
    Result<Planner*> planner = engagement_->selection_.planner();
    return planner && run_.start(lane, **planner);
  }

  bool invite(Lane& lane) {
    stage_ = Stage::inviting;
    if (is_first() && engagement_->calls_ != nullptr) crew_ = ask_mover(engagement_->calls_->found);
    if (crew_ != nullptr) letter_.sender = signature();
    call_.asked.root = 0;
    (is_first() ? call_.input : call_.output) = Buffer(&letter_, sizeof letter_);
    (is_first() ? call_.asked.input_bytes : call_.asked.output_bytes) = sizeof letter_;
    return start_run(lane);
  }

  bool vote(Lane& lane) {
    stage_ = Stage::voting;
    if (!is_first() && engagement_->calls_ != nullptr && letter_.sender == signature()) {
      crew_ = ask_mover(engagement_->calls_->join);
    }
    vote_ = crew_ != nullptr ? 1 : 0;
    call_.asked = {.collective = WEFT_ALLREDUCE,
                   .flags = WEFT_IN_PLACE | WEFT_COMMUTATIVE | WEFT_EXACT,
                   .rank = call_.asked.rank,
                   .size = call_.asked.size,
                   .root = WEFT_NOBODY,
                   .output_bytes = sizeof vote_,
                   .element_bytes = sizeof vote_};
    call_.input = {};
    call_.output = Buffer(&vote_, sizeof vote_);
    const Datatype& type = *datatypes.find(reinterpret_cast<std::uintptr_t>(MPI_INT));
    call_.reducer = Reduction(Operator::minimum).resolve(type).take();
    return start_run(lane);
  }

  // What a failed run has left unreceived would spoil the next, so this rank takes part in no other attempt.
  Progress resign(Lane& lane) {
    engagement_->has_resigned_ = true;
    if (!call_.endpoint.trouble.any()) refuse_attempts(lane, call_);
    return conclude();
  }

  Progress conclude() {
    if (crew_ != nullptr) (agreed_ ? engagement_->calls_->confirm : engagement_->calls_->leave)(crew_);
    engagement_->conclude_attempt(agreed_ ? crew_ : nullptr);
    return Progress::done;
  }

  Ref<Engagement> engagement_;
  Ref<Engagement> former_;
  std::uint64_t from_;
  std::uint64_t uses_;
  Stage stage_ = Stage::queued;
  mutable Letter letter_{};
  int vote_ = 0;
  bool agreed_ = false;
  weft_crew* crew_ = nullptr;
  Description call_;
  PlanRun run_{call_};
};

void Engagement::attempt(Series& series, std::uint64_t from, std::uint64_t uses, Ref<Engagement> former) {
  attempts_.push_back(from);
  from_ = attempts_.front();
  auto operation = std::make_unique<Attempt>(*this, series, uses, std::move(former));
  Lane& lane = series.endpoint().lane();
  Request& request = lane.requests.take(lane, Request::Kind::operation);
  request.operation = operation.release();
  request.flags.detached = true;
  hold(request, series.endpoint());
  // A persistent collective may be starting.
  Request* const starting = lane.parent;
  static_cast<void>(start_operation(lane, request));
  lane.parent = starting;
  lane.watch();
}

void Engagement::conclude_attempt(weft_crew* crew) {
  attempts_.erase(attempts_.begin());
  if (crew != nullptr) {
    crew_ = crew;
    ++crews_;
  }
  if (!has_crew()) from_ = attempts_.empty() ? Series::never : attempts_.front();
  pass_on_skip();
}

void refuse_attempts(Lane& lane, const Description& call) {
  Description attempts(call.endpoint, call.local, WEFT_BROADCAST, call.tag | Team::engaging_bit);
  attempts.turn = Description::every_turn;
  Inquiry::of(lane).note_refusal(attempts);
}

void finish_engaging() {
  wait_until(every_lane, [] { return attempts_under_way == 0; });
}

}  // namespace weft
