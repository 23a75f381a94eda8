#include "tools/mpiexec/hangs/wait_report.hpp"

#include <algorithm>
#include <array>

namespace weft::launch {
namespace {

using Group = WaitReport::Group;

struct KnownDoubt {
  Weft__Agent__Testimony__Doubt doubt;
  std::string_view name;
  std::string_view text;
};

constexpr std::array<KnownDoubt, 9> known_doubts{{
    {WEFT__AGENT__TESTIMONY__DOUBT__TRAFFIC, "traffic", "a message may be on its way"},
    {WEFT__AGENT__TESTIMONY__DOUBT__BUSY_THREAD, "busy_thread", "a thread is at work outside MPI"},
    {WEFT__AGENT__TESTIMONY__DOUBT__IDLE_THREAD, "idle_thread", "a thread outside MPI may yet call it"},
    {WEFT__AGENT__TESTIMONY__DOUBT__GENERALIZED, "generalized_request",
     "the program may complete a generalized request"},
    {WEFT__AGENT__TESTIMONY__DOUBT__TIMER, "timer", "a timer may run a signal handler"},
    {WEFT__AGENT__TESTIMONY__DOUBT__DEBUGGER, "debugger", "a debugger is attached"},
    {WEFT__AGENT__TESTIMONY__DOUBT__OTHER_JOB, "other_job", "another job is connected, or may connect"},
    {WEFT__AGENT__TESTIMONY__DOUBT__PLUGIN, "plugin", "a plugin may be waiting for a file or a device"},
    {WEFT__AGENT__TESTIMONY__DOUBT__SPARED, "setting", "end_on_deadlock is false"},
}};

std::string_view state_without_wait(const Testimony& rank) {
  switch (rank.state) {
    case WEFT__AGENT__TESTIMONY__STATE__RUNNING: return "outside";
    case WEFT__AGENT__TESTIMONY__STATE__SILENT: return "silent";
    case WEFT__AGENT__TESTIMONY__STATE__FINALIZED: return "finalized";
    case WEFT__AGENT__TESTIMONY__STATE__ENDED: return "ended";
    default: return "starting";
  }
}

void add_once(std::vector<int>& ranks, int rank) {
  if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
}

class Folding {
 public:
  void add(int rank, std::string_view state) { add_once(places_[{state, "", {}}].group.ranks, rank); }

  void add(int rank, const Wait& wait, const Account* account) {
    Place place{wait.manner == WEFT__ACCOUNT__WAIT__MANNER__POLLING ? "polling" : "waiting", printable(wait.call)};
    for (const auto* frame : std::span(wait.stack, wait.n_stack)) {
      place.stack.push_back({printable(frame->file), frame->address});
    }
    auto& [group, parties] = places_[std::move(place)];
    const double seconds = static_cast<double>(wait.milliseconds) / 1000;
    group.seconds = group.ranks.empty() ? seconds : std::min(group.seconds, seconds);
    add_once(group.ranks, rank);
    const auto [party, is_new] = parties.try_emplace(words_for(wait, account), group.parties.size());
    if (is_new) group.parties.push_back({{}, &wait, account});
    add_once(group.parties[party->second].ranks, rank);
  }

  std::vector<Group> groups(Seconds limit) {
    std::map<CodeAddress, std::vector<SourceLine>> lines;
    for (const auto& [place, members] : places_) {
      for (const CodeAddress& code : place.stack) lines[code];
    }
    find_source_lines(lines, limit);
    std::vector<Group> groups;
    for (auto& [place, members] : places_) {
      Group& group = groups.emplace_back(std::move(members.group));
      group.state = place.state;
      group.call = place.call;
      for (const CodeAddress& code : place.stack) std::ranges::copy(lines[code], std::back_inserter(group.stack));
    }
    return groups;
  }

 private:
  struct Place {
    friend auto operator<=>(const Place&, const Place&) = default;

    std::string_view state;
    std::string call;
    std::vector<CodeAddress> stack;
  };
  struct Members {
    Group group;
    std::map<std::string, std::size_t> parties;
  };

  // Whoever is absent from a collective is so for all, and need not be compared.
  static std::string words_for(const Wait& wait, const Account* account) {
    std::string words;
    const auto list = [&](std::span<Need* const> needs, std::int64_t more) {
      for (const Need* need : needs) {
        words += describe(*need) + ' ' + std::to_string(need->team != nullptr ? need->team->first_member : 0) + '\n';
      }
      words += std::to_string(more) + '\n';
    };
    list(needs_of(wait), wait.more_needs);
    if (account == nullptr) return words;
    list(pending_in(*account), account->more_pending);
    list(unreceived_in(*account), account->more_unreceived);
    return words;
  }

  std::map<Place, Members> places_;
};

// Ranks that do not wait hold up those that do. After them come those of the cycle, and then the odd ones out.
void sort_by_suspicion(std::vector<Group>& groups, const std::vector<int>& cycle, int size) {
  std::vector<bool> in_cycle(size);
  for (const int rank : cycle) in_cycle[rank] = true;
  const auto avoids_cycle = [&](const auto& some) {
    return std::ranges::none_of(some.ranks, [&](int rank) { return in_cycle[rank]; });
  };
  std::vector<std::tuple<bool, bool, std::size_t, int, std::size_t>> order;
  for (Group& group : groups) {
    std::ranges::stable_partition(group.parties, std::not_fn(avoids_cycle));
    order.emplace_back(!group.parties.empty(), avoids_cycle(group), group.ranks.size(), group.ranks.front(),
                       order.size());
  }
  std::ranges::sort(order);
  std::vector<Group> sorted;
  sorted.reserve(groups.size());
  for (const auto& entry : order) sorted.push_back(std::move(groups[std::get<4>(entry)]));
  groups = std::move(sorted);
}

}  // namespace

WaitReport::WaitReport(const Findings& findings, Seconds limit)
    : findings(findings), accounts(findings), cycle(accounts.cycle()), near_misses(accounts.near_misses()) {
  Folding folding;
  for (int rank = 0; rank < accounts.size(); ++rank) {
    const Account& account = accounts.of(rank);
    if (account.n_waits == 0) folding.add(rank, state_without_wait(findings.ranks[rank]));
    for (const Wait* wait : waits_in(account)) folding.add(rank, *wait, wait == account.waits[0] ? &account : nullptr);
  }
  groups = folding.groups(limit);
  sort_by_suspicion(groups, cycle, accounts.size());

  const std::uint32_t all_doubts = findings.all_wait() ? findings.doubts() : 0;
  for (const auto& [doubt, name, text] : known_doubts) {
    if ((all_doubts & doubt) == 0) continue;
    std::vector<int>& ranks = doubts.emplace_back(Doubt{name, text}).ranks;
    for (int rank = 0; rank < accounts.size(); ++rank) {
      if ((findings.ranks[rank].doubts & doubt) != 0) ranks.push_back(rank);
    }
  }
}

}  // namespace weft::launch
