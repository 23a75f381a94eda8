#include "tools/mpiexec/members/director.hpp"

#include <algorithm>

#include "tools/mpiexec/hangs/wait_report.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr std::size_t longest_command = 1024;

std::string report_on(const Findings& findings) { return WaitReport(findings, agents_time_for_lines).text(); }

void send_findings(Recipient& asker, const Findings& findings) {
  for (const Testimony& rank : findings.ranks) {
    Weft__Agent__Testimony testimony = WEFT__AGENT__TESTIMONY__INIT;
    testimony.state = rank.state;
    testimony.doubts = rank.doubts;
    testimony.account = ipc::bytes_field(rank.account);
    asker.send(testimony.base);
  }
  Weft__Agent__Findings rest = WEFT__AGENT__FINDINGS__INIT;
  rest.stands_still = findings.stands_still;
  rest.has_lodgers = findings.has_lodgers;
  asker.send(rest.base);
}

}  // namespace

Director::Director(EventLoop& loop, Tree& tree, const Census& census, const Verdict& verdict,
                   const std::vector<std::string>& command)
    : loop_(loop), tree_(tree), verdict_(verdict), job_{census, join(command, " ").substr(0, longest_command)} {
  tree.on<Weft__Tree__Statement>(weft__tree__statement__descriptor,
                                 [this](const auto& statement, int) { hear(statement); });
  tree.on<Weft__Tree__Query>(weft__tree__query__descriptor,
                             [this](const auto& query, int host) { answer(query, host); });
}

void Director::hear(const Weft__Tree__Statement& statement) {
  const int rank = statement.rank;
  if (!statement.request) return dismiss(statement.generation, rank);
  const Weft__Agent__Request& request = *statement.request;
  if (request.kind_case == WEFT__AGENT__REQUEST__KIND_JOIN) {
    admit(statement.generation, *request.join).roster[rank].pid = statement.pid;
    return;
  }
  Company& company = companies_.at(statement.generation);
  switch (request.kind_case) {
    case WEFT__AGENT__REQUEST__KIND_USE:
      company.sentinel.note_use(rank, request.use->in_use);
      company.roster.note_use(rank, request.use->in_use);
      break;
    case WEFT__AGENT__REQUEST__KIND_ENROL:
      company.roster.enrol(rank);
      company.swapper.equip(rank);
      break;
    case WEFT__AGENT__REQUEST__KIND_BREAKDOWN:
      company.swapper.break_down(rank, request.breakdown->epoch, request.breakdown->cause);
      break;
    case WEFT__AGENT__REQUEST__KIND_OUTCOME:
      if (request.outcome->testimony) company.sentinel.hear(rank, request.outcome->serial, *request.outcome->testimony);
      company.roster.hear(rank, *request.outcome, statement.was_stopped);
      break;
    default: break;
  }
}

// Each agent has compared the settings of its own ranks only.
Company& Director::admit(int generation, const Weft__Agent__Join& join) {
  has_had_members_ = true;
  Company& company = companies_
                         .try_emplace(generation, loop_, *job_.census.shape, join, reach_of(generation),
                                      events_of(generation), alarms_of(generation))
                         .first->second;
  try {
    company.layout.check(join);
  } catch (const Failure& failure) {
    report_failure(tree_, {failure.status, "the job " + failure.message});
  }
  return company;
}

void Director::dismiss(int generation, int rank) {
  Company& company = companies_.at(generation);
  company.sentinel.note_use(rank, false);
  company.roster.remove(rank);
  if (++company.ended < company.roster.size()) return;
  companies_.erase(generation);
  Weft__Tree__GenerationEnd end = WEFT__TREE__GENERATION_END__INIT;
  end.generation = generation;
  tree_.broadcast(end.base);
}

void Director::write_off(int rank) {
  const auto company = std::ranges::find_if(
      companies_, [&](const auto& entry) { return entry.second.roster[rank].phase != Member::Phase::ended; });
  if (company != companies_.end()) dismiss(company->first, rank);
}

Roster::Reach Director::reach_of(int generation) {
  return {.deliver =
              [this, generation](Weft__Agent__Order& order, std::vector<int> ranks) {
                Weft__Tree__Command command = WEFT__TREE__COMMAND__INIT;
                command.generation = generation;
                command.order = &order;
                command.ranks = ranks.data();
                command.n_ranks = ranks.size();
                tree_.send(Tree::root, command.base);
              },
          .host_of = [this](int rank) { return job_.census.host_of(rank); }};
}

Swapper::Events Director::events_of(int generation) {
  return {.notice = [this](const std::string& text) { verdict_.notice(text); },
          .stranded = [this](const std::string& cause) { report_failure(tree_, {exit_status::failed, cause}); },
          .keep_addresses =
              [this, generation](Epoch epoch, bool open) {
                Weft__Tree__EpochNews news = WEFT__TREE__EPOCH_NEWS__INIT;
                news.generation = generation;
                news.epoch = epoch;
                news.open = open;
                tree_.broadcast(news.base);
              },
          .pass_on =
              [this, generation](const std::weak_ptr<Recipient>& asker, const std::string& request, Seconds patience) {
                companies_.at(generation).collective_swapper.swap(asker, request, patience, "the plugin has gone");
              }};
}

Sentinel::Events Director::alarms_of(int generation) {
  const Census& census = job_.census;
  return {.is_gone =
              [&census](int rank) {
                const auto facts = census.ranks().find(rank);
                return facts != census.ranks().end() && (facts->second.ended || facts->second.exiting);
              },
          .has_lodgers =
              [&census] {
                return std::ranges::any_of(census.hosts(), [](const auto& host) { return host.second.lodgers; });
              },
          .is_swapping =
              [this, generation] {
                const Company& company = companies_.at(generation);
                return company.swapper.is_busy() || company.collective_swapper.is_busy();
              },
          .deadlock =
              [this](const Findings& findings) { report_failure(tree_, {exit_status::failed, report_on(findings)}); },
          .standstill = [this](const Findings& findings) { verdict_.notice(report_on(findings)); }};
}

void Director::report_waits(const std::function<void()>& then) {
  Company* const company = present_company();
  if (!company) return then();
  company->sentinel.inquire([this, then](const Findings& findings) {
    verdict_.notice(report_on(findings));
    then();
  });
}

void Director::answer(const Weft__Tree__Query& query, int host) {
  if (!query.request) return void(askers_.erase({host, query.asker}));
  std::shared_ptr<Recipient>& asker = askers_[{host, query.asker}];
  if (!asker) {
    asker = std::make_shared<DistantRecipient>([this, host, number = query.asker](Weft__Agent__Reply& reply) {
      Weft__Tree__Response response = WEFT__TREE__RESPONSE__INIT;
      response.asker = number;
      response.reply = &reply;
      tree_.send(host, response.base);
    });
  }
  if (query.request->kind_case == WEFT__AGENT__REQUEST__KIND_ASK_SWAP) {
    swap(asker, *query.request->ask_swap);
  } else if (query.request->kind_case == WEFT__AGENT__REQUEST__KIND_ASK_WHY) {
    explain(asker);
  } else if (query.request->ask_status->ranks) {
    send_full_status(loop_, asker, job_, present_company(), query.request->ask_status->watch_seconds);
  } else {
    send_job_status(*asker, job_, present_company());
  }
}

void Director::swap(const std::shared_ptr<Recipient>& asker, const Weft__Agent__AskSwap& request) {
  constexpr double longest_wait = 1e9;  // keeps the deadline within the clock's range
  Company* const company = company_for(*asker);
  if (!company) return;
  const Seconds patience(request.seconds > 0 ? std::min(request.seconds, longest_wait) : 0);
  if (company->layout.several()) return company->swapper.swap(asker, request.request, patience);
  company->collective_swapper.swap(asker, request.request, patience,
                                   fmt::format("\"{}\" is not a collective plugin, and the job has one node, and so no "
                                               "transport. WEFT_SPLIT_HOST=1 makes each rank a node",
                                               request.request));
}

void Director::explain(const std::shared_ptr<Recipient>& asker) {
  Company* const company = company_for(*asker);
  if (!company) return;
  company->sentinel.inquire([asker = std::weak_ptr(asker)](const Findings& findings) {
    if (const auto present = asker.lock()) send_findings(*present, findings);
  });
}

Company* Director::company_for(Recipient& asker) {
  Company* const company = present_company();
  if (!company)
    asker.refuse(has_had_members_ ? "all ranks have finalized MPI" : "MPI has not been initialized yet on any rank");
  return company;
}

Company* Director::present_company() { return companies_.empty() ? nullptr : &companies_.begin()->second; }

}  // namespace weft::launch
