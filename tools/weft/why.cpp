// `weft why`. The agents only gather the ranks' accounts, so that a slow look-up of source lines holds up no job.
#include <array>

#include "tools/mpiexec/hangs/wait_report.hpp"
#include "tools/weft/commands.hpp"
#include "tools/weft/json.hpp"
#include "tools/weft/running_job.hpp"

namespace weft::tools {
namespace {

using launch::Need;
using launch::WaitReport;

// The root waits for as long as answers keep coming.
constexpr double time_for_ranks = 30;
constexpr launch::Seconds time_for_source_lines{20};

Result<launch::Findings> ask_why(RunningJob& job) {
  const Weft__Agent__AskWhy question = WEFT__AGENT__ASK_WHY__INIT;
  job.ask(question.base, time_for_ranks + agent_patience);
  launch::Findings findings;
  auto answer = WEFT_TRY(job.next_answer());
  for (; answer->kind_case == WEFT__AGENT__REPLY__KIND_TESTIMONY; answer = WEFT_TRY(job.next_answer())) {
    const Weft__Agent__Testimony& rank = *answer->testimony;
    findings.ranks.push_back(
        {.state = rank.state, .doubts = rank.doubts, .account = std::string(ipc::view_of(rank.account))});
  }
  if (answer->kind_case != WEFT__AGENT__REPLY__KIND_FINDINGS) return unknown_answer(job);
  findings.has_lodgers = answer->findings->has_lodgers != 0;
  findings.stands_still = answer->findings->stands_still != 0;
  return findings;
}

toml::array array_of(std::span<const int> numbers) {
  toml::array array;
  for (const int number : numbers) array.push_back(number);
  return array;
}

toml::table describe(const Need& need, std::span<const int> absent) {
  constexpr std::array kinds{"unknown", "receive", "send", "probe", "collective", "partner", "generalized", "message"};
  const bool has_length =
      need.kind == WEFT__ACCOUNT__NEED__KIND__SEND || need.kind == WEFT__ACCOUNT__NEED__KIND__MESSAGE;
  const bool has_tag =
      has_length || need.kind == WEFT__ACCOUNT__NEED__KIND__RECEIVE || need.kind == WEFT__ACCOUNT__NEED__KIND__PROBE;
  const auto kind = static_cast<std::size_t>(need.kind);
  toml::table table{{"kind", kinds[kind < kinds.size() ? kind : 0]}, {"text", launch::describe(need, absent)}};
  if (need.team != nullptr) table.insert("communicator", launch::name_team(need.team));
  if (has_tag || need.kind == WEFT__ACCOUNT__NEED__KIND__PARTNER) {
    table.insert("peer", need.peer);
    table.insert("peer_in_communicator", need.peer_in_team);
    table.insert("matched", need.matched != 0);
  }
  if (has_tag) table.insert("tag", need.tag);
  if (has_length) table.insert("bytes", need.bytes);
  if (need.kind == WEFT__ACCOUNT__NEED__KIND__COLLECTIVE) {
    table.insert("collective", need.collective);
    table.insert("ordinal", static_cast<std::int64_t>(need.ordinal));
    table.insert("root", need.root);
  }
  return table;
}

toml::table describe(const WaitReport::Party& party, const launch::Accounts& accounts) {
  toml::table table{{"ranks", array_of(party.ranks)}};
  const auto list = [&](const std::string& name, std::span<Need* const> needs, std::int64_t more) {
    toml::array described;
    for (const Need* need : needs) described.push_back(describe(*need, accounts.absent_from(*need)));
    table.insert(name, std::move(described));
    table.insert("more_" + name, more);
  };
  list("needs", launch::needs_of(*party.wait), party.wait->more_needs);
  if (party.account == nullptr) return table;
  list("pending", launch::pending_in(*party.account), party.account->more_pending);
  list("unreceived", launch::unreceived_in(*party.account), party.account->more_unreceived);
  return table;
}

toml::table describe(const WaitReport::Group& group, const launch::Accounts& accounts) {
  toml::array stack;
  for (const auto& [code, function, file, line] : group.stack) {
    stack.push_back(toml::table{{"object", code.object},
                                {"address", static_cast<std::int64_t>(code.address)},
                                {"function", function},
                                {"file", file},
                                {"line", line}});
  }
  toml::array parties;
  for (const WaitReport::Party& party : group.parties) parties.push_back(describe(party, accounts));
  return toml::table{{"ranks", array_of(group.ranks)}, {"state", group.state},      {"call", group.call},
                     {"seconds", group.seconds},       {"stack", std::move(stack)}, {"waits", std::move(parties)}};
}

toml::table describe(pid_t pid, const WaitReport& report) {
  toml::array groups;
  for (const WaitReport::Group& group : report.groups) groups.push_back(describe(group, report.accounts));
  toml::array near_misses;
  for (const auto& [rank, text] : report.near_misses)
    near_misses.push_back(toml::table{{"rank", rank}, {"text", text}});
  toml::array doubts;
  for (const auto& [name, text, ranks] : report.doubts) {
    doubts.push_back(toml::table{{"kind", name}, {"text", text}, {"ranks", array_of(ranks)}});
  }
  return toml::table{{"pid", pid},
                     {"size", report.accounts.size()},
                     {"all_wait", report.findings.all_wait()},
                     {"deadlock", report.findings.is_deadlock()},
                     {"doubts", std::move(doubts)},
                     {"groups", std::move(groups)},
                     {"cycle", array_of(report.cycle)},
                     {"near_misses", std::move(near_misses)}};
}

}  // namespace

Result<> explain_waits(int process, Format format) {
  RunningJob job = WEFT_TRY(find_job(process));
  const launch::Findings findings = WEFT_TRY(ask_why(job));
  const WaitReport report(findings, time_for_source_lines);
  if (format == Format::json) {
    print_json(describe(job.pid, report));
  } else {
    fmt::print("job {}: {}\n", job.pid, report.text());
  }
  return {};
}

}  // namespace weft::tools
