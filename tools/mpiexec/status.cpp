#include "tools/mpiexec/status.hpp"

#include "tools/mpiexec/hosts.hpp"

namespace weft::launch {
namespace {

constexpr Seconds patience{2};
constexpr std::size_t longest_command = 1024;
constexpr std::array<const char*, 4> phase_names{"starting", "running", "finalized", "ended"};

std::string command_of(const Plan& plan) {
  std::string command;
  for (const std::string& word : plan.program_of(0).command) command += (command.empty() ? "" : " ") + word;
  return command.substr(0, longest_command);
}

void send_statuses(Line& asker, const JobFacts& job, const Generation* generation, const std::set<int>& silent) {
  const std::string host = host_name();
  const Member unborn;
  for (const RankState& rank : job.ranks) {
    const Member& member = generation ? generation->roster()[rank.number] : unborn;
    const bool gone = member.pid == 0 && rank.ended();
    const std::string state = silent.contains(rank.number)
                                  ? "not answering"
                                  : phase_names[static_cast<int>(gone ? Member::Phase::ended : member.phase)];
    Weft__Agent__RankStatus status = WEFT__AGENT__RANK_STATUS__INIT;
    status.rank = rank.number;
    status.pid = member.pid != 0 ? member.pid : rank.process;
    status.node = generation ? generation->nodes().node_of(rank.number) : 0;
    status.host = ipc::text_field(host);
    status.state = ipc::text_field(state);
    status.links = member.outcome ? member.outcome->outcome->links : nullptr;
    asker.send(status.base);
  }
  send_job_status(asker, job, generation);
}

}  // namespace

void send_job_status(Line& asker, const JobFacts& job, const Generation* generation) {
  const std::string command = command_of(job.plan);
  Weft__Agent__JobStatus status = WEFT__AGENT__JOB_STATUS__INIT;
  status.command = ipc::text_field(command);
  status.size = job.plan.size();
  status.seconds = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - job.start).count();
  if (generation) {
    status.nodes = generation->nodes().node_of(status.size - 1) + 1;
    status.transport = ipc::text_field(generation->transport());
  }
  asker.send(status.base);
}

void send_full_status(EventLoop& loop, const std::shared_ptr<Line>& asker, const JobFacts& job,
                      Generation* generation) {
  if (!generation || generation->roster().enrolled().empty()) return send_statuses(*asker, job, generation, {});
  // The round owns this, and ends before the generation does.
  const auto answer = std::make_shared<std::function<void(const std::set<int>&)>>(
      [asker = std::weak_ptr(asker), job, generation](const std::set<int>& silent) {
        if (const auto line = asker.lock()) send_statuses(*line, job, generation, silent);
      });
  Roster& roster = generation->roster();
  const Roster::Round round = roster.ask(roster.enrolled(), {WEFT__AGENT__ORDER__STEP__REPORT},
                                         [answer](const std::vector<Answer>&) { (*answer)({}); });
  loop.after(patience, [&roster, round, pending = std::weak_ptr(answer)] {
    if (const auto late = pending.lock()) (*late)(roster.give_up(round));
  });
}

}  // namespace weft::launch
