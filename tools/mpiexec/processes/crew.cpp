#include "tools/mpiexec/processes/crew.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "schemas/agent_environment.hpp"
#include "tools/mpiexec/members/listener.hpp"
#include "tools/mpiexec/processes/guardian.hpp"
#include "tools/mpiexec/processes/open_files.hpp"
#include "tools/mpiexec/verdict.hpp"

namespace weft::launch {
namespace {

constexpr int ranks_per_batch = 64;  // between batches, signals and failures are attended to
constexpr int files_per_child = 3;   // its wire, and the streams of its remote shell

}  // namespace

Crew::Crew(EventLoop& loop, Tree& tree, const Options& options, JobShape shape, Means means)
    : loop_(loop),
      tree_(tree),
      shape_(std::move(shape)),
      means_(std::move(means)),
      plan_(options, shape_, tree.self(), means_.hardware),
      ranks_(states_for(plan_.ranks())),
      address_(draw_agent_address(getppid())),
      server_(loop, tree, shape_, open_listener(address_),
              {ranks_, means_.hardware, [this] { return plan_.crowded(); }, means_.changed, options.tolerant,
               options.kin}) {
  if (options.tolerant) {
    vigil_.emplace(loop_, ranks_, [this](RankState& rank) {
      server_.catch_up(rank);
      if (rank.in_use && !rank.aborted) server_.write_off(rank);
    });
  }
  if (options.report_bindings) means_.console.print(plan_.describe_bindings());
  loop_.after(Seconds(0), [this] { start_ranks(); });
}

void Crew::start_ranks() {
  try {
    check_open_files(means_.open_files, plan_.size(), means_.console.streams_per_rank() + 1,
                     files_per_child * tree_.shape().children_of(tree_.self()).size());
    const int end = std::min(started_ + ranks_per_batch, plan_.size());
    for (; started_ < end && !halted_; ++started_) start_rank(started_);
    if (started_ < plan_.size() && !halted_) loop_.after(Seconds(0), [this] { start_ranks(); });
  } catch (const Failure& failure) {
    report_failure(tree_, failure);
  }
  means_.changed();
}

void Crew::start_rank(int index) {
  RankState& rank = ranks_[index];
  StandardStreams streams = means_.console.connect(rank.number);
  if (rank.number == 0) streams.input = std::move(means_.input);
  // Only the terminal's foreground process group may read from it, and that is the one that mpiexec was started in.
  rank.own_group = streams.input || !isatty(STDIN_FILENO);
  rank.process = spawn(plan_.program_of(index), {.variables = plan_.variables_of(index, address_),
                                                 .streams = std::move(streams),
                                                 .cpus = plan_.cpus_of(index),
                                                 .open_files = means_.open_files,
                                                 .own_group = rank.own_group});
  rank.started = true;
  running_[rank.process] = &rank;
  rank.report(tree_);
  if (rank.number == 0) leave_guardians_group();
}

void Crew::process_ended(pid_t process, int wait_status) {
  if (!running_.contains(process)) return;
  RankState& rank = *running_[process];
  server_.catch_up(rank);
  const bool unfinalized = rank.in_use && (!rank.has_member() || rank.member == rank.process);
  if (!(vigil_ && tolerate(rank, wait_status)) && (wait_status != 0 || unfinalized)) {
    // If it has left MPI in good order, the others may still be writing their results.
    const bool is_late = WIFEXITED(wait_status) && rank.generations > 0 && !rank.in_use;
    report_failure(tree_, rank.failure_of(wait_status),
                   is_late ? WEFT__TREE__FAILURE__KIND__LATE : WEFT__TREE__FAILURE__KIND__FATAL, rank.number);
  }
  running_.erase(process);
  rank.process = 0;
  rank.report(tree_);
}

bool Crew::tolerate(RankState& rank, int wait_status) {
  if (rank.aborted) return false;
  if (rank.has_member() && rank.member != rank.process) {
    // The others must not hear of a failure while the member lives, so they do when its line closes.
    if (wait_status == 0) return true;
    rank.send_signal(SIGKILL);
  } else if (rank.lost || rank.in_use || WIFSIGNALED(wait_status) || (wait_status != 0 && !rank.finalized)) {
    server_.write_off(rank);
  } else {
    if (wait_status == 0) server_.announce_survival();
    return false;
  }
  report_failure(tree_, rank.failure_of(wait_status), WEFT__TREE__FAILURE__KIND__TOLERATED);
  return true;
}

void Crew::kill_ranks() {
  halt();
  for (const RankState& rank : ranks_) server_.catch_up(rank);
  server_.send_signal(SIGKILL);
  running_.clear();
  for (RankState& rank : ranks_) rank.process = 0;
}

}  // namespace weft::launch
