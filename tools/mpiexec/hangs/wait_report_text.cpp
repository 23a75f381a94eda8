// A WaitReport as people read it.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "tools/mpiexec/hangs/wait_report.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

using Group = WaitReport::Group;
using Party = WaitReport::Party;

constexpr std::size_t most_groups = 10;
constexpr std::size_t most_parties = 4;
constexpr std::size_t most_needs = 3;
constexpr std::size_t most_callers = 3;
constexpr std::size_t longest_cycle = 8;
constexpr std::size_t most_near_misses = 5;
constexpr std::size_t longest_function = 100;

template <class T>
std::span<const T> first(const std::vector<T>& all, std::size_t most) {
  return std::span(all).first(std::min(all.size(), most));
}

// `parts` are groups or parties.
std::vector<int> ranks_after(const auto& parts, std::size_t skipped) {
  std::vector<int> ranks;
  for (const auto& part : std::span(parts).subspan(skipped)) std::ranges::copy(part.ranks, std::back_inserter(ranks));
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

std::string subject(std::span<const int> ranks, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", name_ranks(ranks), ranks.size() == 1 ? one : several);
}

std::string name_place(const SourceLine& place) {
  const auto base_name = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  std::string where = place.line > 0 ? fmt::format("{}:{}", base_name(place.file), place.line)
                                     : fmt::format("{}+{:#x}", base_name(place.code.object), place.code.address);
  if (place.function.empty()) return where;
  const char* const cut = place.function.size() > longest_function ? "..." : "";
  return fmt::format("{} in {}{}", where, place.function.substr(0, longest_function), cut);
}

std::string heading_of(const Group& group) {
  if (group.state == "outside") return "outside MPI, or in no long wait";
  if (group.state == "silent") return "no answer; stopped by a signal or a debugger?";
  if (group.state == "starting") return "MPI is not initialized yet";
  if (group.state == "finalized") return "MPI is finalized";
  if (group.state == "ended") return "ended";
  std::string text = group.state == "polling" ? "polling with " : "";
  text += group.call.empty() ? "an MPI call" : group.call;
  if (!group.stack.empty()) text += " at " + name_place(group.stack.front());
  return group.seconds >= 1 ? fmt::format("{}, for {:.0f} s", text, group.seconds) : text;
}

class Writer {
 public:
  explicit Writer(const WaitReport& report) : report_(report) {}

  std::string text() {
    add_verdict();
    for (const Group& group : first(report_.groups, most_groups)) add(group);
    if (report_.groups.size() > most_groups) {
      lines_.push_back(fmt::format("{}: at {} other places, which `weft why --json` lists",
                                   name_ranks(ranks_after(report_.groups, most_groups)),
                                   report_.groups.size() - most_groups));
    }
    add_cycle();
    for (const NearMiss& miss : first(report_.near_misses, most_near_misses))
      lines_.push_back("near miss: " + miss.text);
    if (report_.near_misses.size() > most_near_misses) {
      lines_.push_back(fmt::format("and {} more near misses", report_.near_misses.size() - most_near_misses));
    }
    return join(lines_, "\n");
  }

 private:
  void add_verdict() {
    if (report_.findings.is_deadlock()) {
      lines_.emplace_back("deadlock: every rank waits for another, and no message is on its way");
    } else if (report_.findings.all_wait()) {
      lines_.emplace_back("every rank waits in MPI");
    } else {
      lines_.emplace_back(report_.cycle.empty() ? "not every rank waits in MPI"
                                                : "some ranks wait for each other, while others may go on");
    }
    for (const auto& [name, text, ranks] : report_.doubts) {
      lines_.push_back(
          fmt::format("  the job is left running: {}{}", text, ranks.empty() ? "" : " (" + name_ranks(ranks) + ")"));
    }
  }

  void add(const Group& group) {
    lines_.push_back(fmt::format("{}: {}", name_ranks(group.ranks), heading_of(group)));
    for (std::size_t depth = 1; depth < group.stack.size() && depth <= most_callers; ++depth) {
      // An address alone says too little to be worth a line.
      if (!group.stack[depth].function.empty()) lines_.push_back("    called from " + name_place(group.stack[depth]));
    }
    for (const Party& party : first(group.parties, most_parties)) add(party);
    if (group.parties.size() <= most_parties) return;
    const std::vector<int> rest = ranks_after(group.parties, most_parties);
    const std::optional<int> distance = common_distance(group);
    lines_.push_back(fmt::format("  {} {}", subject(rest, "waits", "wait"),
                                 distance ? fmt::format("likewise: rank r for rank r{:+}", *distance) : "for others"));
  }

  // Around the ring of all ranks.
  std::optional<int> common_distance(const Group& group) const {
    const int size = report_.accounts.size();
    std::optional<int> common;
    for (const Party& party : group.parties) {
      if (party.ranks.size() > 1 || party.wait->n_needs != 1 || party.wait->needs[0]->peer < 0) return {};
      const int ahead = (party.wait->needs[0]->peer - party.ranks.front() + size) % size;
      const int distance = ahead > size / 2 ? ahead - size : ahead;
      if (std::exchange(common, distance).value_or(distance) != distance) return {};
    }
    return common;
  }

  void add(const Party& party) {
    const Wait& wait = *party.wait;
    const std::string who = "  " + subject(party.ranks, "waits", "wait") + " for ";
    if (wait.manner == WEFT__ACCOUNT__WAIT__MANNER__AT_PORT) lines_.push_back(who + "the other side of a port");
    list(who, "    or for ", needs_of(wait), wait.more_needs);
    if (party.account == nullptr) return;
    const Account& account = *party.account;
    const std::string owner = wait.n_needs > 0 ? "    " : "  " + name_ranks(party.ranks) + ": ";
    list(owner + "another request waits for ", "    and one for ", pending_in(account), account.more_pending);
    list(owner + "not received: ", "    nor: ", unreceived_in(account), account.more_unreceived);
  }

  void list(const std::string& opening, const std::string& further, std::span<Need* const> needs, std::int64_t more) {
    const std::size_t shown = std::min(needs.size(), most_needs);
    for (std::size_t index = 0; index < shown; ++index) {
      const Need& need = *needs[index];
      lines_.push_back((index == 0 ? opening : further) + describe(need, report_.accounts.absent_from(need)));
    }
    more += static_cast<std::int64_t>(needs.size() - shown);
    if (more > 0) lines_.back() += fmt::format(" (and {} more)", more);
  }

  void add_cycle() {
    const std::vector<int>& cycle = report_.cycle;
    if (cycle.empty()) return;
    std::string text = "cycle: rank ";
    for (const int rank : first(cycle, longest_cycle)) text += fmt::format("{} -> ", rank);
    if (cycle.size() > longest_cycle) text += "... -> ";
    text += std::to_string(cycle.front());
    lines_.push_back(cycle.size() > longest_cycle ? fmt::format("{} ({} ranks)", text, cycle.size()) : text);
  }

  const WaitReport& report_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string name_call_site(std::string_view account) {
  const Findings findings{.ranks = {{.account = std::string(account)}}};
  const WaitReport report(findings, agents_time_for_lines);
  return report.groups.front().stack.empty() ? "" : heading_of(report.groups.front());
}

std::string WaitReport::text() const { return Writer(*this).text(); }

}  // namespace weft::launch
