#include "tools/mpiexec/agent.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "tools/mpiexec/open_files.hpp"
#include "tools/mpiexec/process_tree.hpp"
#include "tools/mpiexec/spawn.hpp"

namespace weft::launch {
namespace {

using namespace std::chrono_literals;

// A crash ends the job within the sum of these two.
constexpr auto last_words = 250ms;  // often all ranks fail alike, and the one that prints why is not the first
constexpr auto kill_delay = 1s;     // from SIGTERM to SIGKILL

constexpr auto review_period = 500ms;
// timeout(1) signals both its child and its process group. That is one request, not two.
constexpr auto same_request = 200ms;
constexpr int ranks_per_batch = 64;  // between batches, signals and failures are attended to

std::vector<RankState> numbered_ranks(int size) {
  std::vector<RankState> ranks(size);
  for (int number = 0; number < size; ++number) ranks[number].number = number;
  return ranks;
}

// A reader that has seen enough, as head(1) does, is no news to the user.
Failure output_failure(int error) {
  if (error == EPIPE) return {exit_status::killed_by(SIGPIPE)};
  return {exit_status::failed, fmt::format("cannot write the job's output: {}", std::strerror(error))};
}

}  // namespace

Agent::Agent(const Options& options, Plan& plan)
    : options_(options),
      plan_(plan),
      console_(loop_, options.label),
      ranks_(numbered_ranks(plan.size())),
      server_(loop_, plan, ranks_,
              {.failed = [this](Failure failure) { fail(std::move(failure)); },
               .member_lost = [this](RankState& rank) { member_lost(rank); },
               .notice =
                   [this](const std::string& text) {
                     if (!ending_) console_.print("mpiexec: " + text + "\n");
                   }}),
      inherited_open_files_(reserve_open_files(plan.size(), console_.streams_per_rank() + 1)) {
  loop_.watch(signals_.descriptor(), [this] {
    while (const std::optional<Signal> signal = signals_.next()) handle_signal(*signal);
  });
  if (options.timeout > 0s) {
    loop_.after(options.timeout, [this] {
      const std::string message = fmt::format("the job timed out after {} s", options_.timeout.count());
      interrupt({exit_status::timed_out, message}, {SIGTERM});
    });
  }
}

int Agent::run() {
  if (options_.report_bindings) console_.print(plan_.describe_bindings());
  start_ranks();
  while (!out_of_time_ && !(childless_ && (ending_ || started_ == plan_.size()))) step();
  kill_leftovers();
  console_.finish();
  drain_output();
  if (console_.error() != 0) record(output_failure(console_.error()));
  if (!failure_) return 0;
  // The message comes last, where the user looks, and after all that the ranks had to say.
  console_.print(failure_->line());
  drain_output();
  return failure_->status;
}

void Agent::kill_leftovers() {
  for (const RankState& rank : ranks_) server_.catch_up(rank);
  signal_ranks(SIGKILL);
  kill_descendants();
  running_.clear();
  for (RankState& rank : ranks_) rank.process = 0;
}

void Agent::drain_output() {
  while (!console_.drained() && !forsake_output_) step();
}

void Agent::start_ranks() {
  try {
    const int end = std::min(started_ + ranks_per_batch, plan_.size());
    for (; started_ < end && !ending_; ++started_) start_rank(ranks_[started_]);
    if (started_ < plan_.size() && !ending_) loop_.after(0s, [this] { start_ranks(); });
  } catch (const Failure& failure) {
    fail(failure);
  }
  childless_ = !has_children();
}

void Agent::start_rank(RankState& rank) {
  // Only the terminal's foreground process group may read from it, and that is the one that mpiexec was started in.
  rank.own_group = rank.number != 0 || !isatty(STDIN_FILENO);
  const Program& program = plan_.program_of(rank.number);
  rank.process =
      spawn(program,
            {.variables = rank_variables(program, rank.number, plan_.size(), plan_.universe_size(), server_.address()),
             .streams = console_.connect(rank.number),
             .cpus = plan_.cpus_of(rank.number),
             .open_files = inherited_open_files_,
             .own_group = rank.own_group});
  running_[rank.process] = &rank;
  if (rank.number == 0) leave_guardians_group();
}

void Agent::step() {
  loop_.run_once();
  if (console_.error() != 0 && !ending_) fail(output_failure(console_.error()));
}

void Agent::handle_signal(const Signal& signal) {
  if (signal.guardian_died) {
    record({exit_status::killed_by(SIGKILL)});
    out_of_time_ = forsake_output_ = true;
  } else if (signal.number == SIGCHLD) {
    reap();
  } else if (ends_job(signal.number)) {
    interrupt({exit_status::killed_by(signal.number), "the job was ended by " + describe_signal(signal.number)},
              signal);
  } else {
    signal_ranks(signal.number, signal.from_terminal);
  }
}

void Agent::reap() {
  int status = 0;
  pid_t process = 0;
  while ((process = waitpid(-1, &status, WNOHANG)) > 0) {
    if (const auto entry = running_.extract(process)) process_ended(*entry.mapped(), status);
  }
  childless_ = process < 0;
}

void Agent::process_ended(RankState& rank, int wait_status) {
  server_.catch_up(rank);
  const bool unfinalized = rank.in_use && (!rank.has_member() || rank.member == rank.process);
  if (lost_ == &rank) failure_.reset();
  if (WIFEXITED(wait_status) && wait_status != 0 && rank.generations > 0 && !rank.in_use) {
    // It has left MPI in good order, and the others may still be writing their results.
    record(rank.failure_of(wait_status));
  } else if (wait_status != 0 || unfinalized) {
    fail(rank.failure_of(wait_status));
  }
  rank.process = 0;
  if (!std::exchange(reviewing_, true)) loop_.after(review_period, [this] { review(false); });
}

void Agent::member_lost(RankState& rank) {
  if (!failure_) lost_ = &rank;
  fail({exit_status::failed, rank.name() + " ended without calling MPI_Finalize"});
}

void Agent::review(bool was_stuck) {
  const bool only_leftovers = started_ == plan_.size() && std::ranges::all_of(ranks_, &RankState::ended);
  const std::optional<Failure> cause =
      failure_ && std::ranges::any_of(ranks_, &RankState::in_use) ? failure_ : find_deserter();
  if (was_stuck && only_leftovers && !ending_ && !childless_ && !std::exchange(out_of_time_, true)) {
    console_.print("mpiexec: all ranks have ended, so the processes that they left running are killed\n");
  }
  if (was_stuck && cause) fail(*cause);
  loop_.after(review_period, [this, stuck = only_leftovers || cause] { review(stuck); });
}

std::optional<Failure> Agent::find_deserter() const {
  int latest = 0;
  for (const RankState& rank : ranks_) latest = std::max(latest, rank.in_use ? rank.generations : 0);
  for (const RankState& rank : std::span(ranks_).first(started_)) {
    if (!rank.ended() || rank.generations >= latest) continue;
    return Failure{exit_status::failed,
                   rank.name() + " exited without calling MPI_Init, which other ranks have called"};
  }
  return std::nullopt;
}

void Agent::record(Failure failure) {
  if (!failure_) failure_ = std::move(failure);
}

void Agent::fail(Failure failure) {
  record(std::move(failure));
  if (std::exchange(ending_, true)) return;
  loop_.after(last_words, [this] {
    lost_ = nullptr;
    signal_ranks(SIGTERM);
  });
  loop_.after(last_words + kill_delay, [this] { out_of_time_ = true; });
}

void Agent::interrupt(Failure failure, const Signal& signal) {
  if (interrupted_) {
    if (Clock::now() > *interrupted_ + same_request) out_of_time_ = forsake_output_ = true;
    return;
  }
  interrupted_ = Clock::now();
  record(std::move(failure));
  ending_ = true;
  signal_ranks(signal.number, signal.from_terminal);
  signal_ranks(SIGCONT);
  loop_.after(options_.grace, [this] { out_of_time_ = forsake_output_ = true; });
}

void Agent::signal_ranks(int signal, bool from_terminal) const {
  for (const RankState& rank : ranks_) rank.send_signal(signal, from_terminal);
}

}  // namespace weft::launch
