#include "tools/mpiexec/swaps/swapper.hpp"

#include <algorithm>
#include <utility>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/swaps/swapping.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

// "tcp@1.0.0" for "tcp@1.0.0:sidecar"
std::string plugin_of(const std::string& choice) { return choice.substr(0, choice.find(':')); }

void append(std::string& causes, const std::string& cause) { causes += (causes.empty() ? "" : "; ") + cause; }

}  // namespace

Swapper::Swapper(EventLoop& loop, Roster& roster, std::string setting, Events events)
    : loop_(loop), roster_(roster), setting_(std::move(setting)), events_(std::move(events)) {}

// No rank waits for one that has not begun. If that one then cannot use what the others have, they all change.
void Swapper::equip(int rank) {
  if (stage_ == Stage::surveying || stage_ == Stage::preparing) return roster_.include(round_, rank);
  if (epoch_ == 0) return enqueue({.request = setting_});
  roster_.ask({rank}, {WEFT__AGENT__ORDER__STEP__ADOPT, epoch_, transport_},
              [this, epoch = epoch_](const std::vector<Answer>& answers) {
                const std::string failure = first_failure(roster_, answers);
                if (!failure.empty() && begin_escape(epoch)) escape({.request = setting_, .cause = failure});
              });
}

void Swapper::swap(const std::weak_ptr<Recipient>& asker, std::string request, Seconds patience) {
  queue_.push_back(
      std::make_shared<Change>(Change{.request = std::move(request), .asker = asker, .patience = patience}));
  // A change that still exists is still in the queue, so this object exists too.
  loop_.after(patience, [this, patience, change = std::weak_ptr(queue_.back())] {
    if (const auto late = change.lock()) time_out(late, patience);
  });
  begin_next();
}

void Swapper::break_down(int rank, Epoch epoch, const std::string& cause) {
  if (begin_escape(epoch))
    escape({.cause = fmt::format("{}: {}", roster_.name(rank), cause),
            .is_accusation = true,
            .accusers = roster_.enrolled().size()});
}

bool Swapper::begin_escape(Epoch epoch) { return epoch == epoch_ && std::exchange(escaping_, epoch) != epoch; }

void Swapper::escape(Change change) {
  ruled_out_.insert(transport_);
  change.escaped = epoch_;
  enqueue(std::move(change));
}

void Swapper::enqueue(Change change) {
  queue_.push_back(std::make_shared<Change>(std::move(change)));
  begin_next();
}

void Swapper::begin_next() {
  while (stage_ == Stage::idle && !queue_.empty()) {
    if (!change().asker) {
      if (change().escaped == epoch_ && !roster_.enrolled().empty()) return survey();
    } else if (const auto asker = change().asker->lock()) {
      const std::string reason = obstacle();
      if (reason.empty()) return survey();
      asker->refuse(reason);
    }
    queue_.pop_front();
  }
}

std::string Swapper::obstacle() const {
  std::vector<int> absent;
  bool in_use = false;
  for (int rank = 0; rank < roster_.size(); ++rank) {
    const Member& member = std::as_const(roster_)[rank];
    if (member.phase == Member::Phase::starting && !member.enrolled) absent.push_back(rank);
    in_use |= member.phase <= Member::Phase::running;
  }
  if (absent.empty()) return in_use ? "" : "all ranks have finalized MPI";
  return fmt::format("MPI has not been initialized yet on {}", and_others(roster_.name(absent[0]), absent.size()));
}

void Swapper::ask_all(Stage stage, Order order, void (Swapper::*next)(const std::vector<Answer>&)) {
  stage_ = stage;
  round_ = roster_.ask(roster_.enrolled(), std::move(order), [this, next](const std::vector<Answer>& answers) {
    if (!roster_.enrolled().empty() || stage_ == Stage::committing) return (this->*next)(answers);
    if (change().asker) return give_up("the job has ended");
    finish();
  });
}

void Swapper::survey() {
  ask_all(Stage::surveying, {WEFT__AGENT__ORDER__STEP__SURVEY, 0, change().request}, &Swapper::prepare);
}

void Swapper::prepare(const std::vector<Answer>& offers) {
  if (change().asker && std::ranges::any_of(offers, &Answer::of_collectives)) {
    events_.pass_on(*change().asker, change().request, change().patience);
    return finish();
  }
  // A stopped rank cannot be dialled, which is no fault of the transport. The job gets it anew now that the rank runs.
  // Nor can one whose host has died, which the job hears of only later.
  if (std::exchange(change().is_accusation, false) &&
      (std::ranges::any_of(offers, &Answer::was_stopped) || roster_.enrolled().size() < change().accusers)) {
    ruled_out_.erase(transport_);
    change() = {.request = transport_, .escaped = epoch_};
    return survey();
  }
  if (const std::string failure = first_failure(roster_, offers); !failure.empty()) return give_up(failure);
  change().choice = choose(offers);
  if (change().choice.empty()) {
    return give_up(change().cause.empty() ? "the ranks have no such transport in common"
                                          : "no other is usable on all ranks");
  }
  events_.keep_addresses(++latest_epoch_, true);
  ask_all(Stage::preparing, {WEFT__AGENT__ORDER__STEP__PREPARE, latest_epoch_, change().choice}, &Swapper::commit);
}

std::string Swapper::choose(const std::vector<Answer>& offers) {
  std::vector<std::string> common = common_choices(offers);
  if (!change().asker) {
    std::erase_if(common, [&](const std::string& choice) { return ruled_out_.contains(choice); });
    // Code that has failed in one placement is the last resort in the other.
    std::ranges::stable_partition(common, [&](const std::string& choice) {
      return std::ranges::count(ruled_out_, plugin_of(choice), plugin_of) == 0;
    });
  }
  return common.empty() ? "" : common.front();
}

void Swapper::commit(const std::vector<Answer>& preparations) {
  if (const std::string failure = first_failure(roster_, preparations); !failure.empty()) {
    // A user who asks for the newest version must hear that it is broken, and not get an older one.
    if (change().asker) return give_up(failure);
    abandon();
    ruled_out_.insert(change().choice);
    append(change().cause, failure);
    return survey();
  }
  events_.keep_addresses(std::exchange(epoch_, latest_epoch_), false);
  change().former = std::exchange(transport_, change().choice);
  if (change().asker) ruled_out_.clear();
  if (!change().cause.empty())
    events_.notice(fmt::format("using the transport {} instead. {}", transport_, change().cause));
  ask_all(Stage::committing, {WEFT__AGENT__ORDER__STEP__COMMIT, epoch_}, &Swapper::confirm);
}

void Swapper::confirm(const std::vector<Answer>& commitments) {
  if (const auto asker = change().asker ? change().asker->lock() : nullptr) {
    tell_swapped(*asker, change().former, transport_, static_cast<int>(commitments.size()));
  }
  finish();
}

void Swapper::abandon() {
  events_.keep_addresses(latest_epoch_, false);
  roster_.give_up(roster_.ask(roster_.enrolled(), {WEFT__AGENT__ORDER__STEP__ABANDON, latest_epoch_}, {}));
}

void Swapper::give_up(const std::string& cause) {
  if (stage_ == Stage::preparing) abandon();
  append(change().cause, cause);
  if (!change().asker) {
    events_.stranded("the job has no transport between its nodes. " + change().cause);
  } else if (const auto asker = change().asker->lock()) {
    asker->refuse(cause + ". Nothing has changed");
  }
  finish();
}

void Swapper::time_out(const std::shared_ptr<Change>& late, Seconds patience) {
  const auto asker = late->asker.value_or(std::weak_ptr<Recipient>()).lock();
  if (late != queue_.front()) {
    if (asker) asker->refuse(still_queued(patience));
    std::erase(queue_, late);
    return;
  }
  const std::string cause = no_answer(roster_, roster_.give_up(round_), patience);
  if (stage_ != Stage::committing) return give_up(cause);
  if (asker) asker->refuse(switched_without(cause, transport_));
  finish();
}

void Swapper::finish() {
  queue_.pop_front();
  stage_ = Stage::idle;
  begin_next();
}

}  // namespace weft::launch
