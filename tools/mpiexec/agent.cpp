#include "tools/mpiexec/agent.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "tools/mpiexec/plan/placement.hpp"
#include "tools/mpiexec/processes/open_files.hpp"
#include "tools/mpiexec/processes/process_tree.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {
namespace {

using namespace std::chrono_literals;

// How long others get for what they do at once, unless they are dead: children to close, and remote shells to exit.
constexpr auto parting_time = 2s;

// A reader that has seen enough, as head(1) does, is no news to the user.
Failure output_failure(int error) {
  if (error == EPIPE) return {exit_status::killed_by(SIGPIPE)};
  return {exit_status::failed, fmt::format("cannot write the job's output: {}", std::strerror(error))};
}

}  // namespace

Agent::Agent(EventLoop& loop, Tree& tree, const Options& options, Briefing briefing, const Mapping* mapping)
    : loop_(loop),
      tree_(tree),
      options_(options),
      briefing_(std::move(briefing)),
      open_files_(raise_open_files()),
      console_(loop, tree, options.label, briefing_.streams),
      counts_seats_(briefing_.wants_seats && (!mapping || mapping->may_use_this_host())) {
  loop_.watch(signals_.descriptor(), [this] {
    while (const std::optional<Signal> signal = signals_.next()) handle_signal(*signal);
  });
  tree_.lost = [this](int neighbour, const std::string& cause) { lose(neighbour, cause); };
  tree_.on<Weft__Tree__Start>(weft__tree__start__descriptor,
                              [this](const auto& shape, int) { start(JobShape::from(shape)); });
  tree_.on<Weft__Tree__Directive>(weft__tree__directive__descriptor,
                                  [this](const auto& directive, int) { obey(directive); });
  tree_.on<Weft__Tree__Farewell>(weft__tree__farewell__descriptor, [this](const auto&, int child) {
    tree_.detach(child);
    console_.child_left(child);
    recruiter_->child_left(child);
  });
  if (mapping) lead(*mapping);
}

void Agent::lead(const Mapping& mapping) {
  head_.emplace(loop_, tree_,
                Verdict::Terms{.grace = options_.grace,
                               .print = [this](const std::string& text) { console_.print("mpiexec: " + text + "\n"); },
                               .out_of_patience = [this] { forsaken_ = true; },
                               .spawned = !options_.kin.empty()},
                options_.applications[0].command);
  head_->census.all_arrived = [this, &mapping] {
    try {
      if (!closing_) head_->census.shape.emplace(mapping.shape(head_->census.hosts())).broadcast(tree_);
    } catch (const Failure& failure) {
      report_failure(tree_, failure);
    }
  };
  tree_.on<Weft__Tree__HostLoss>(weft__tree__host_loss__descriptor,
                                 [this](const auto& loss, int) { write_off(loss.host); });
  if (options_.timeout > 0s) {
    loop_.after(options_.timeout, [this] {
      const Failure failure{exit_status::timed_out,
                            fmt::format("the job timed out after {} s", options_.timeout.count())};
      head_->verdict.record(failure);
      head_->director.report_waits([this, failure] { head_->verdict.interrupt(failure, SIGTERM); });
    });
  }
}

int Agent::run() {
  arrive();
  while (!closing_) step();

  if (recruiter_) recruiter_->stop();
  if (crew_) crew_->kill_ranks();
  kill_descendants(recruiter_ ? recruiter_->processes() : std::vector<pid_t>());
  console_.finish();
  if (recruiter_) await_children();
  drain_output();
  if (head_) return conclude();

  // The parent hangs up when it has heard all.
  const Weft__Tree__Farewell farewell = WEFT__TREE__FAREWELL__INIT;
  tree_.send(tree_.shape().parent_of(tree_.self()), farewell.base);
  while (!forsaken_) step();
  return 0;
}

void Agent::arrive() try {
  if (!tree_.shape().children_of(tree_.self()).empty()) {
    if (head_) {
      briefing_.describe_surroundings(options_);
      briefing_.streams = console_.streams();
    }
    recruiter_.emplace(loop_, tree_, options_, briefing_).start(open_files_);
  }
  if (!briefing_.directory_found) {
    console_.print(fmt::format("mpiexec: {} has no folder \"{}\", so it starts from the one that a login there does\n",
                               host_name(), briefing_.directory));
  }
  report_arrival(tree_, counts_seats_ ? ranks_that_fit(options_.placement, hardware_) : 0, hardware_.mask().size());
} catch (const Failure& failure) {
  report_failure(tree_, failure);
}

void Agent::start(JobShape shape) {
  if (recruiter_) recruiter_->stop();
  tree_.close_gate();
  try {
    Crew::Means means{.console = console_, .hardware = hardware_, .open_files = open_files_, .changed = [this] {
                        review_occupancy();
                      }};
    if (const int reader = shape.host_of(0); reader != Tree::root) {
      if (head_) input_sender_.emplace(loop_, tree_, reader);
      if (reader == tree_.self())
        means.input = input_receiver_.emplace(loop_, tree_, briefing_.typed_input).take_ranks_end();
      leave_guardians_group();
    }
    crew_.emplace(loop_, tree_, options_, std::move(shape), std::move(means));
  } catch (const Failure& failure) {
    report_failure(tree_, failure);
  }
  started_ = true;
  review_occupancy();
}

void Agent::obey(const Weft__Tree__Directive& directive) {
  if (directive.kind == WEFT__TREE__DIRECTIVE__KIND__CLOSE) closing_ = true;
  if (!crew_ || directive.kind == WEFT__TREE__DIRECTIVE__KIND__RELEASE) return;
  if (directive.kind == WEFT__TREE__DIRECTIVE__KIND__SIGNAL) {
    return crew_->server().send_signal(directive.signal, directive.from_terminal);
  }
  crew_->halt();
  review_occupancy();
}

void Agent::handle_signal(const Signal& signal) {
  const int status = exit_status::killed_by(signal.number);
  if (signal.number == SIGCHLD) {
    reap();
  } else if (!head_) {
    // Any other signal is from a batch system, which has sent it to the ranks as well.
    if (signal.guardian_died && options_.tolerant) {
      lose(tree_.shape().parent_of(tree_.self()), {});
    } else if (signal.guardian_died) {
      report_failure(tree_,
                     {exit_status::failed, fmt::format("lost the host {}: its mpiexec was killed", host_name())});
    } else if (ends_job(signal.number)) {
      report_failure(
          tree_, {status, fmt::format("the job was ended by {} on {}", describe_signal(signal.number), host_name())},
          WEFT__TREE__FAILURE__KIND__INTERRUPTION);
    }
  } else if (signal.guardian_died) {
    head_->verdict.record({exit_status::killed_by(SIGKILL)});
    head_->verdict.end_at_once();
  } else if (ends_job(signal.number)) {
    head_->verdict.interrupt({status, "the job was ended by " + describe_signal(signal.number)}, signal.number,
                             signal.from_terminal);
  } else {
    head_->verdict.signal_ranks(signal.number, signal.from_terminal);
  }
}

void Agent::reap() {
  int status = 0;
  for (pid_t process = 0; (process = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (crew_) crew_->process_ended(process, status);
    if (recruiter_) recruiter_->process_ended(process, status);
  }
  review_occupancy();
}

void Agent::review_occupancy() {
  if (!started_ || vacant_ || closing_) return;
  const bool lodgers = crew_ && crew_->server().has_lodgers();
  vacant_ = (!crew_ || crew_->is_done()) && !lodgers && has_only_helpers();
  if (std::exchange(had_lodgers_, lodgers) != lodgers || vacant_) report_occupancy(tree_, vacant_, lodgers);
}

bool Agent::has_only_helpers() const {
  std::vector<pid_t> helpers = recruiter_ ? recruiter_->processes() : std::vector<pid_t>();
  if (input_sender_) helpers.push_back(input_sender_->process());
  if (helpers.empty()) return !has_children();
  return std::ranges::all_of(children(), [&](pid_t child) { return std::ranges::count(helpers, child) > 0; });
}

// An agent that has lost its parent ends at once, and so in turn do those below it.
void Agent::lose(int neighbour, const std::string& cause) {
  if (neighbour < tree_.self()) {
    closing_ = forsaken_ = true;
    for (const int child : tree_.shape().children_of(tree_.self())) tree_.detach(child);
    return;
  }
  console_.child_left(neighbour);
  const Failure failure{exit_status::failed, fmt::format("lost the host {}: {}", briefing_.hosts[neighbour], cause)};
  if (!options_.tolerant || !crew_) return report_failure(tree_, failure);
  report_failure(tree_, failure, WEFT__TREE__FAILURE__KIND__TOLERATED);
  Weft__Tree__HostLoss loss = WEFT__TREE__HOST_LOSS__INIT;
  loss.host = neighbour;
  tree_.send(Tree::root, loss.base);
}

void Agent::write_off(int host) {
  if (!head_ || !head_->census.shape || !crew_) return;
  Census& census = head_->census;
  for (const int number : census.shape->ranks_on(host)) {
    const auto known = census.ranks().find(number);
    if (known != census.ranks().end() && known->second.ended) continue;
    Census::RankFacts facts = WEFT__TREE__RANK_NEWS__INIT;
    facts.rank = number;
    facts.generations = std::max(known != census.ranks().end() ? known->second.generations : 0, 1);
    facts.ended = true;
    crew_->server().announce_loss(facts.generations - 1, number);
    head_->director.write_off(number);
    tree_.send(Tree::root, facts.base);
  }
  for (const int child : tree_.shape().children_of(host)) write_off(child);
  census.note_occupancy(host, true, false);
}

void Agent::step() {
  loop_.run_once();
  if (console_.error() != 0 && !std::exchange(output_failed_, true))
    report_failure(tree_, output_failure(console_.error()));
}

// A child is waited for as long as it has output to give, or the reader is what holds it up.
void Agent::await_children() {
  const auto all_left = [this] { return !tree_.has_attached_children(); };
  for (std::uint64_t relayed = console_.relayed();
       !loop_.run_until([&] { return all_left() || forsaken_; }, tree_.settings().patience);) {
    if (std::exchange(relayed, console_.relayed()) != console_.relayed() || !console_.drained()) continue;
    for (const int child : tree_.shape().children_of(tree_.self())) {
      if (!tree_.is_attached(child)) continue;
      tree_.detach(child);
      lose(child, "its agent does not answer");
    }
  }
  loop_.run_until(all_left, parting_time);
  recruiter_->recall();
  loop_.run_until([this] { return recruiter_->processes().empty(); }, parting_time);
  kill_descendants();
}

void Agent::drain_output() {
  while (!console_.drained() && !forsaken_) step();
}

int Agent::conclude() {
  if (console_.error() != 0) head_->verdict.record(output_failure(console_.error()));
  const std::optional<Failure> failure = head_->verdict.failure();
  if (!failure) return 0;
  // The message comes last, where the user looks, and after all that the ranks had to say.
  console_.print(failure->line());
  drain_output();
  return failure->status;
}

}  // namespace weft::launch
