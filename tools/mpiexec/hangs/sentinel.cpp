#include "tools/mpiexec/hangs/sentinel.hpp"

#include <algorithm>

namespace weft::launch {
namespace {

// No verdict depends on these times. They only keep sweeps rare, and a deadlock short.
constexpr Seconds shortest_rest{0.25};
constexpr Seconds longest_rest{2};
constexpr int quick_sweeps = 8;
// Without any further answer. A rank takes up to a second.
constexpr Seconds patience{1.5};

// Such waits are part of many a correct program, so they are not worth a word.
constexpr std::uint32_t everyday_doubts =
    WEFT__AGENT__TESTIMONY__DOUBT__OTHER_JOB | WEFT__AGENT__TESTIMONY__DOUBT__PLUGIN;

}  // namespace

void Sentinel::hear(int rank, Roster::Round round, const Weft__Agent__Testimony& testimony) {
  if (const auto sweep = sweeps_.find(round); sweep != sweeps_.end()) {
    sweep->second.heard[rank] = {WEFT__AGENT__TESTIMONY__STATE__RUNNING, testimony.doubts, testimony.entries,
                                 testimony.movements, std::string(ipc::view_of(testimony.account))};
  }
  mark(rank, testimony.stalled != 0);
  wake();
}

void Sentinel::note_use(int rank, bool in_use) {
  const bool changed = in_use ? running_.insert(rank).second : running_.erase(rank) > 0;
  if (changed && !stalled_.contains(rank)) unstalled_ += in_use ? 1 : -1;
  wake();
}

void Sentinel::mark(int rank, bool stalled) {
  const bool changed = stalled ? stalled_.insert(rank).second : stalled_.erase(rank) > 0;
  if (changed && running_.contains(rank)) unstalled_ += stalled ? -1 : 1;
}

void Sentinel::wake() {
  if (!all_stalled() || std::exchange(patrolling_, true)) return;
  after(Seconds(0), [this] { patrol(); });
}

void Sentinel::patrol() {
  bool worthwhile = all_stalled() && !events_.is_swapping();
  for (int rank = 0; worthwhile && rank < roster_.size(); ++rank) {
    worthwhile = running_.contains(rank) || events_.is_gone(rank);
  }
  if (worthwhile) {
    const bool anew = !renewed_;
    return sweep(anew ? WEFT__AGENT__ORDER__STEP__SWEEP_ANEW : WEFT__AGENT__ORDER__STEP__SWEEP,
                 [this, anew](const Findings& findings) { judge(findings, anew); });
  }
  latest_.reset();
  renewed_ = false;
  fruitless_ = 0;
  patrolling_ = all_stalled();
  if (patrolling_) rest();
}

void Sentinel::judge(const Findings& findings, bool anew) {
  const bool same_waits = latest_ && findings.have_same_waits_as(*latest_);
  renewed_ = anew || same_waits;
  fruitless_ = same_waits ? fruitless_ + 1 : 0;
  latest_ = findings;
  const bool is_news = findings.doubts() == 0 || (!has_told_ && (findings.doubts() & everyday_doubts) == 0);
  if (anew || !findings.stands_still || !is_news) return rest();
  inquire([this](const Findings& accounts) { confirm(accounts); });
}

void Sentinel::confirm(const Findings& findings) {
  if (findings.stands_still && findings.doubts() == 0) return events_.deadlock(findings);
  if (findings.stands_still && !std::exchange(has_told_, true)) events_.standstill(findings);
  rest();
}

void Sentinel::rest() {
  after(fruitless_ < quick_sweeps ? shortest_rest : longest_rest, [this] { patrol(); });
}

void Sentinel::inquire(const Done& done) { sweep(WEFT__AGENT__ORDER__STEP__TESTIFY, done); }

void Sentinel::sweep(Step step, Done done) {
  // Only a sweep that has ended before this one begins can vouch for the time between.
  const auto compare = [this, earlier = renewed_ ? latest_ : std::nullopt, done = std::move(done)](Findings findings) {
    findings.stands_still = earlier && !events_.is_swapping() && findings.stand_still_since(*earlier);
    done(findings);
  };
  if (running_.empty()) {
    sweeps_[0] = {compare};
    return conclude(0);
  }
  const auto round = std::make_shared<Roster::Round>();
  *round = roster_.ask(running_, {step}, [this, round](const std::vector<Answer>&) { conclude(*round); });
  sweeps_[*round] = {compare};
  check_on(*round, 0);
}

void Sentinel::check_on(Roster::Round round, std::size_t heard) {
  after(patience, [this, round, heard] {
    const auto sweep = sweeps_.find(round);
    if (sweep == sweeps_.end()) return;
    if (sweep->second.heard.size() > heard) return check_on(round, sweep->second.heard.size());
    // They are asked no more until they have answered.
    for (const int rank : roster_.give_up(round)) mark(rank, false);
    conclude(round);
  });
}

void Sentinel::conclude(Roster::Round round) {
  Sweep sweep = std::move(sweeps_.extract(round).mapped());
  Findings findings{.has_lodgers = events_.has_lodgers()};
  findings.ranks.reserve(roster_.size());
  for (int rank = 0; rank < roster_.size(); ++rank) {
    const auto heard = sweep.heard.find(rank);
    const bool counts = heard != sweep.heard.end() && running_.contains(rank);
    findings.ranks.push_back(counts ? std::move(heard->second) : without_answer(rank));
  }
  sweep.done(findings);
}

Testimony Sentinel::without_answer(int rank) const {
  if (running_.contains(rank)) return {WEFT__AGENT__TESTIMONY__STATE__SILENT};
  if (events_.is_gone(rank)) return {WEFT__AGENT__TESTIMONY__STATE__ENDED};
  const bool has_begun = std::as_const(roster_)[rank].phase != Member::Phase::starting;
  return {has_begun ? WEFT__AGENT__TESTIMONY__STATE__FINALIZED : WEFT__AGENT__TESTIMONY__STATE__STARTING};
}

void Sentinel::after(Seconds delay, EventLoop::Handler handler) {
  loop_.after(delay, [life = std::weak_ptr(life_), handler = std::move(handler)] {
    if (!life.expired()) handler();
  });
}

}  // namespace weft::launch
