#include "tools/mpiexec/swaps/collective_swapper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/mpiexec/swaps/swapping.hpp"

namespace weft::launch {

void CollectiveSwapper::swap(const std::weak_ptr<Recipient>& asker, std::string request, Seconds patience,
                             std::string unknown) {
  queue_.push_back(std::make_shared<Change>(Change{asker, std::move(request), std::move(unknown)}));
  // A change that still exists is still in the queue, so this object exists too.
  loop_.after(patience, [this, patience, change = std::weak_ptr(queue_.back())] {
    if (const auto late = change.lock()) time_out(late, patience);
  });
  if (queue_.size() == 1) begin();
}

// A rank that has finalized may start again, and would then not know the others' plugins.
void CollectiveSwapper::begin() {
  for (int rank = 0; rank < roster_.size(); ++rank) {
    const Member::Phase phase = std::as_const(roster_)[rank].phase;
    if (phase == Member::Phase::running) change().ranks.insert(rank);
    if (phase == Member::Phase::starting) return finish("MPI has not been initialized yet on " + roster_.name(rank));
    if (phase == Member::Phase::finalized) return finish(roster_.name(rank) + " has finalized MPI");
  }
  if (change().ranks.empty()) return finish("all ranks have finalized MPI");
  ++edition_;
  ask(WEFT__AGENT__ORDER__STEP__SURVEY_COLLECTIVES, &CollectiveSwapper::prepare);
}

void CollectiveSwapper::ask(Step step, Next next, std::vector<Weft__Agent__Tally> tallies) {
  change().step = step;
  const auto hear = [this, next, step](const std::vector<Answer>& answers) {
    if (step != WEFT__AGENT__ORDER__STEP__CHANGE) {
      if (const std::string failure = first_failure(roster_, answers); !failure.empty()) return give_up(failure);
      const auto runs = [&](int rank) { return roster_[rank].phase == Member::Phase::running; };
      if (answers.size() < change().ranks.size() || !std::ranges::all_of(change().ranks, runs)) {
        return give_up("the job is ending");
      }
    }
    (this->*next)(answers);
  };
  round_ = roster_.ask(change().ranks, {step, edition_, change().request, std::move(tallies)}, hear);
}

void CollectiveSwapper::prepare(const std::vector<Answer>& offers) {
  if (std::ranges::none_of(offers, &Answer::of_collectives)) return finish(change().unknown);
  const std::vector<std::string> common = common_choices(offers);
  if (common.empty()) return give_up("the ranks have no such collective plugin in common");
  change().request = common.front();
  ask(WEFT__AGENT__ORDER__STEP__PREPARE_COLLECTIVES, &CollectiveSwapper::pause);
}

void CollectiveSwapper::pause(const std::vector<Answer>& preparations) {
  if (const auto& titles = preparations.front().choices; !titles.empty()) change().former = titles.front();
  ask(WEFT__AGENT__ORDER__STEP__PAUSE, &CollectiveSwapper::count);
}

void CollectiveSwapper::count(const std::vector<Answer>& reports) {
  bool more = false;
  for (const Answer& report : reports) {
    more |= report.tallies.size() == WEFT__AGENT__TALLY__LIMIT__PER_PACKET;
    for (const Weft__Agent__Tally& tally : report.tallies) {
      Reports& known = change().series[{tally.context, tally.first_member, tally.tag}];
      known = {known.ranks + 1, tally.members, std::min(known.least, tally.count), std::max(known.most, tally.count)};
    }
  }
  if (more) return ask(WEFT__AGENT__ORDER__STEP__PAUSE, &CollectiveSwapper::count);
  std::erase_if(change().series, [](const auto& entry) {
    return entry.second.ranks == entry.second.members && entry.second.least == entry.second.most;
  });
  postpone({});
}

// A series that one of its ranks did not report may have been freed there, after any number of collectives.
void CollectiveSwapper::postpone(const std::vector<Answer>& /*answers*/) {
  auto& series = change().series;
  if (series.empty()) return ask(WEFT__AGENT__ORDER__STEP__CHANGE, &CollectiveSwapper::confirm);
  std::vector<Weft__Agent__Tally> exceptions;
  for (; !series.empty() && exceptions.size() < WEFT__AGENT__TALLY__LIMIT__PER_PACKET; series.erase(series.begin())) {
    const auto& [name, reports] = *series.begin();
    Weft__Agent__Tally tally = WEFT__AGENT__TALLY__INIT;
    std::tie(tally.context, tally.first_member, tally.tag) = name;
    tally.count = reports.ranks == reports.members ? reports.most : UINT64_MAX;
    exceptions.push_back(tally);
  }
  ask(WEFT__AGENT__ORDER__STEP__POSTPONE, &CollectiveSwapper::postpone, std::move(exceptions));
}

void CollectiveSwapper::confirm(const std::vector<Answer>& /*answers*/) {
  if (const auto asker = change().asker.lock()) {
    tell_swapped(*asker, change().former, change().request, static_cast<int>(change().ranks.size()));
  }
  finish("");
}

void CollectiveSwapper::time_out(const std::shared_ptr<Change>& late, Seconds patience) {
  if (late != queue_.front()) {
    if (const auto asker = late->asker.lock()) asker->refuse(still_queued(patience));
    std::erase(queue_, late);
    return;
  }
  const std::string cause = no_answer(roster_, roster_.give_up(round_), patience);
  if (change().step != WEFT__AGENT__ORDER__STEP__CHANGE) return give_up(cause);
  finish(switched_without(cause, change().request));
}

void CollectiveSwapper::give_up(const std::string& cause) {
  roster_.give_up(roster_.ask(change().ranks, {WEFT__AGENT__ORDER__STEP__RESUME, edition_}, {}));
  finish(cause + ". Nothing has changed");
}

void CollectiveSwapper::finish(const std::string& refusal) {
  if (const auto asker = change().asker.lock(); asker && !refusal.empty()) asker->refuse(refusal);
  queue_.pop_front();
  if (!queue_.empty()) begin();
}

}  // namespace weft::launch
