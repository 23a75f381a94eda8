#include "tools/mpiexec/verdict.hpp"

#include <algorithm>
#include <csignal>

#include "tools/mpiexec/processes/rank.hpp"

namespace weft::launch {
namespace {

using namespace std::chrono_literals;

// A crash ends the job within the sum of these two.
constexpr auto last_words = 250ms;  // often all ranks fail alike, and the one that prints why is not the first
constexpr auto kill_delay = 1s;     // from SIGTERM to SIGKILL

constexpr auto review_period = 500ms;
// timeout(1) signals both its child and its process group. That is one request, not two.
constexpr auto same_request = 200ms;

}  // namespace

void report_failure(Tree& tree, const Failure& failure, FailureKind kind, int rank) {
  Weft__Tree__Failure report = WEFT__TREE__FAILURE__INIT;
  report.status = failure.status;
  report.message = ipc::bytes_field(failure.message);
  report.kind = kind;
  report.rank = rank;
  tree.send(Tree::root, report.base);
}

Verdict::Verdict(EventLoop& loop, Tree& tree, Census& census, Terms terms)
    : loop_(loop), tree_(tree), census_(census), terms_(std::move(terms)) {
  tree.on<Weft__Tree__Failure>(weft__tree__failure__descriptor, [this](const auto& report, int) { hear(report); });
  census.rank_changed = [this](const Census::RankFacts& rank) { follow(rank); };
  census.occupancy_changed = [this] {
    if (census_.all_vacant()) close();
  };
}

void Verdict::hear(const Weft__Tree__Failure& report) {
  Failure failure{report.status, std::string(ipc::view_of(report.message))};
  if (lost_ == report.rank) failure_.reset();
  switch (report.kind) {
    case WEFT__TREE__FAILURE__KIND__LATE: return record(std::move(failure));
    case WEFT__TREE__FAILURE__KIND__TOLERATED:
      notice(failure.message + (failure.message.ends_with('?') ? " " : ". ") + "The job goes on without it");
      if (!tolerated_) tolerated_ = std::move(failure);
      return;
    case WEFT__TREE__FAILURE__KIND__SURVIVAL: has_survivor_ = true; return;
    case WEFT__TREE__FAILURE__KIND__INTERRUPTION:
      // A batch system signals all agents, which is one request however far apart they hear of it.
      if (!interrupted_) interrupt(std::move(failure), report.status - exit_status::killed_by(0));
      return;
    case WEFT__TREE__FAILURE__KIND__LOSS:
      if (!failure_) lost_ = report.rank;
      [[fallthrough]];
    default: return fail(std::move(failure));
  }
}

void Verdict::record(Failure failure) {
  if (!failure_) failure_ = std::move(failure);
}

void Verdict::fail(Failure failure) {
  record(std::move(failure));
  if (!halt()) return;
  loop_.after(last_words, [this] {
    lost_.reset();
    signal_ranks(SIGTERM);
  });
  loop_.after(last_words + kill_delay, [this] { close(); });
}

void Verdict::interrupt(Failure failure, int signal, bool from_terminal) {
  if (interrupted_) {
    if (Clock::now() > *interrupted_ + same_request) end_at_once();
    return;
  }
  interrupted_ = Clock::now();
  record(std::move(failure));
  halt();
  signal_ranks(signal, from_terminal);
  signal_ranks(SIGCONT);
  loop_.after(terms_.grace, [this] { end_at_once(); });
}

void Verdict::signal_ranks(int signal, bool from_terminal) {
  direct(WEFT__TREE__DIRECTIVE__KIND__SIGNAL, signal, from_terminal);
}

void Verdict::end_at_once() {
  close();
  terms_.out_of_patience();
}

void Verdict::notice(const std::string& text) const {
  if (!ending_) terms_.print(text);
}

void Verdict::follow(const Census::RankFacts& rank) {
  if (rank.ended && !std::exchange(reviewing_, true)) loop_.after(review_period, [this] { review(false); });
  if (census_.all_settled() && !std::exchange(released_, true)) direct(WEFT__TREE__DIRECTIVE__KIND__RELEASE);
}

void Verdict::review(bool was_stuck) {
  if (closed_) return;
  const auto& ranks = census_.ranks();
  const bool only_leftovers =
      census_.all_settled() && std::ranges::all_of(ranks, [](const auto& rank) { return rank.second.ended; }) &&
      std::ranges::none_of(census_.hosts(), [](const auto& host) { return host.second.lodgers; });
  const bool in_use = std::ranges::any_of(ranks, [](const auto& rank) { return rank.second.in_use; });
  const std::optional<Failure> cause = failure_ && in_use ? failure_ : find_deserter();
  if (was_stuck && only_leftovers && !ending_) {
    notice("all ranks have ended, so the processes that they left running are killed");
    close();
  }
  if (was_stuck && cause) fail(*cause);
  loop_.after(review_period, [this, stuck = only_leftovers || cause] { review(stuck); });
}

std::optional<Failure> Verdict::find_deserter() const {
  int latest = 0;
  for (const auto& [number, rank] : census_.ranks()) latest = std::max(latest, rank.in_use ? rank.generations : 0);
  for (const auto& [number, rank] : census_.ranks()) {
    if (!rank.ended || rank.generations >= latest) continue;
    return Failure{exit_status::failed, rank_name(number, census_.host_of(number), rank.member) +
                                            " exited without calling MPI_Init, which other ranks have called"};
  }
  return std::nullopt;
}

void Verdict::direct(Weft__Tree__Directive__Kind kind, int signal, bool from_terminal) {
  Weft__Tree__Directive directive = WEFT__TREE__DIRECTIVE__INIT;
  directive.kind = kind;
  directive.signal = signal;
  directive.from_terminal = from_terminal;
  tree_.broadcast(directive.base);
}

bool Verdict::halt() {
  if (std::exchange(ending_, true)) return false;
  // Before the start there is nothing to wait for.
  census_.shape ? direct(WEFT__TREE__DIRECTIVE__KIND__HALT) : close();
  return true;
}

void Verdict::close() {
  if (tolerated_ && !has_survivor_ && !terms_.spawned) record({tolerated_->status, "all ranks have failed"});
  ending_ = true;
  if (!std::exchange(closed_, true)) direct(WEFT__TREE__DIRECTIVE__KIND__CLOSE);
}

}  // namespace weft::launch
