#include "tools/mpiexec/members/status.hpp"

namespace weft::launch {
namespace {

constexpr Seconds patience{2};
constexpr std::array<const char*, 4> phase_names{"starting", "running", "finalized", "ended"};

void send_statuses(Recipient& asker, const JobFacts& job, const Company* company, const std::set<int>& silent) {
  const Member unborn;
  const Distribution nodes = company ? company->layout.nodes() : Distribution(job.census.shape->blocks);
  for (int rank = 0; rank < nodes.size(); ++rank) {
    const Member& member = company ? company->roster[rank] : unborn;
    const Census::RankFacts facts =
        job.census.ranks().contains(rank) ? job.census.ranks().at(rank) : Census::RankFacts{};
    const bool gone = member.pid == 0 && facts.ended;
    const std::string host = job.census.host_of(rank);
    const std::string state = silent.contains(rank)
                                  ? "not answering"
                                  : phase_names[static_cast<int>(gone ? Member::Phase::ended : member.phase)];
    Weft__Agent__RankStatus status = WEFT__AGENT__RANK_STATUS__INIT;
    status.rank = rank;
    status.pid = member.pid != 0 ? member.pid : facts.process;
    status.node = nodes.node_of(rank);
    status.host = ipc::text_field(host);
    status.state = ipc::text_field(state);
    status.links = member.outcome ? member.outcome->outcome->links : nullptr;
    status.collectives = member.outcome ? member.outcome->outcome->collectives : nullptr;
    status.activity = member.outcome ? member.outcome->outcome->activity : nullptr;
    asker.send(status.base);
  }
  send_job_status(asker, job, company);
}

}  // namespace

void send_job_status(Recipient& asker, const JobFacts& job, const Company* company) {
  Weft__Agent__JobStatus status = WEFT__AGENT__JOB_STATUS__INIT;
  status.command = ipc::text_field(job.command);
  status.size = job.census.shape->size();
  status.seconds = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - job.start).count();
  if (company) {
    status.nodes = company->layout.nodes().node_count();
    status.transport = ipc::text_field(company->swapper.transport());
  }
  asker.send(status.base);
}

void send_full_status(EventLoop& loop, const std::shared_ptr<Recipient>& asker, const JobFacts& job, Company* company,
                      int watch_seconds) {
  const std::set<int> listening = company ? company->roster.listening() : std::set<int>{};
  if (listening.empty()) return send_statuses(*asker, job, company, {});
  // The round owns this, and ends before the company does.
  const auto answer = std::make_shared<std::function<void(const std::set<int>&)>>(
      [asker = std::weak_ptr(asker), &job, company](const std::set<int>& silent) {
        if (const auto present = asker.lock()) send_statuses(*present, job, company, silent);
      });
  Roster& roster = company->roster;
  const Roster::Round round =
      roster.ask(listening, {.step = WEFT__AGENT__ORDER__STEP__REPORT, .watch_seconds = watch_seconds},
                 [answer](const std::vector<Answer>&) { (*answer)({}); });
  loop.after(patience, [&roster, round, pending = std::weak_ptr(answer)] {
    if (const auto late = pending.lock()) (*late)(roster.give_up(round));
  });
}

}  // namespace weft::launch
