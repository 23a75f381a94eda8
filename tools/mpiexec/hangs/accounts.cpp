#include "tools/mpiexec/hangs/accounts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tools/mpiexec/hangs/wait_graph.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

bool is_collective(const Need& need) {
  return need.kind == WEFT__ACCOUNT__NEED__KIND__COLLECTIVE && need.team != nullptr;
}

bool lacks_message(const Need& need) {
  const bool receives =
      need.kind == WEFT__ACCOUNT__NEED__KIND__RECEIVE || need.kind == WEFT__ACCOUNT__NEED__KIND__PROBE;
  return receives && !need.matched && need.team != nullptr;
}

// Empty unless the two differ in just one thing.
std::string compare(const Need& wanted, const Need& held) {
  const bool other_team = held.team == nullptr || held.team->context != wanted.team->context;
  const bool other_peer = wanted.peer != WEFT__ACCOUNT__NEED__ANYBODY__ANY && held.peer != wanted.peer;
  const bool other_tag = wanted.tag >= 0 && held.tag != wanted.tag;
  if (other_team + other_peer + other_tag != 1) return {};
  if (other_tag) return fmt::format("{} has sent it one with {}", name_peer(held), name_tag(held));
  if (other_peer) return fmt::format("such a message has come from {}", name_peer(held));
  return fmt::format("{} has sent it one on {}", name_peer(held), name_team(held.team));
}

}  // namespace

Accounts::Accounts(const Findings& findings) : findings_(findings) {
  for (const Testimony& rank : findings.ranks) {
    const ProtobufCBinaryData bytes = ipc::bytes_field(rank.account);
    accounts_.emplace_back(bytes.len > 0 ? weft__account__account__unpack(nullptr, bytes.len, bytes.data) : nullptr);
  }
  for (int rank = 0; rank < size(); ++rank) {
    for (const Need* need : all_needs_of(rank)) {
      if (!is_collective(*need)) continue;
      Attendance& attendance = collectives_[occasion_of(*need)];
      attendance.need = need;
      std::vector<int>& present = attendance.present[name_collective(*need)];
      if (present.empty() || present.back() != rank) present.push_back(rank);
    }
  }
  for (auto& [occasion, attendance] : collectives_) find_absent(attendance);
}

const Account& Accounts::of(int rank) const {
  static const Account none = WEFT__ACCOUNT__ACCOUNT__INIT;
  return accounts_[rank] ? *accounts_[rank] : none;
}

std::vector<const Need*> Accounts::all_needs_of(int rank) const {
  std::vector<const Need*> needs;
  for (const Wait* wait : waits_in(of(rank))) std::ranges::copy(needs_of(*wait), std::back_inserter(needs));
  std::ranges::copy(pending_in(of(rank)), std::back_inserter(needs));
  return needs;
}

std::vector<int> Accounts::members_of(const Weft__Account__Team& team) const {
  std::vector<int> members;
  for (std::size_t at = 0; at + 2 < team.n_runs; at += 3) {
    for (std::int64_t index = 0; index < std::min(team.runs[at + 2], size()); ++index) {
      const std::int64_t rank = team.runs[at] + index * team.runs[at + 1];
      if (rank >= 0 && rank < size()) members.push_back(static_cast<int>(rank));
    }
  }
  std::ranges::sort(members);
  return members;
}

// A rank may have done its part and left, as the leaf of a reduction does. Only its count tells.
void Accounts::find_absent(Attendance& attendance) const {
  const Need& need = *attendance.need;
  const auto has_begun = [&](const Weft__Account__Count* count) {
    return count->context == need.team->context && count->first_member == need.team->first_member &&
           need.ordinal != 0 && count->collectives >= need.ordinal;
  };
  for (const int rank : members_of(*need.team)) {
    const auto lists_rank = [&](const auto& kind) { return std::ranges::binary_search(kind.second, rank); };
    if (std::ranges::none_of(attendance.present, lists_rank) &&
        std::ranges::none_of(std::span(of(rank).counts, of(rank).n_counts), has_begun)) {
      attendance.absent.push_back(rank);
    }
  }
}

std::span<const int> Accounts::absent_from(const Need& need) const {
  return is_collective(need) ? collectives_.at(occasion_of(need)).absent : std::span<const int>();
}

std::vector<int> Accounts::cycle() const {
  using Kind = WaitGraph::Kind;
  WaitGraph graph(size());
  std::vector<int> everybody(size());
  std::iota(everybody.begin(), everybody.end(), 0);
  const int anybody = graph.add_group(Kind::unknown, std::move(everybody));
  const int nobody = graph.add_group(Kind::all_of, {});
  // The two groups of an intercommunicator have one name, so their first runs tell them apart.
  std::map<std::pair<Occasion, int>, int> groups;
  const auto node_for = [&](const Need& need) {
    const bool from_outside =
        need.kind == WEFT__ACCOUNT__NEED__KIND__GENERALIZED || need.peer == WEFT__ACCOUNT__NEED__ANYBODY__GUEST;
    if (need.matched || from_outside) return nobody;
    if (need.peer >= 0 && need.peer < size()) return need.peer;
    const std::span<const int> absent = absent_from(need);
    if (is_collective(need) ? absent.empty() : need.team == nullptr || need.team->n_runs == 0) return anybody;
    const auto [group, is_new] = groups.try_emplace({occasion_of(need), absent.empty() ? need.team->runs[0] : -1});
    if (!is_new) return group->second;
    return group->second = absent.empty() ? graph.add_group(Kind::one_of, members_of(*need.team))
                                          : graph.add_group(Kind::all_of, {absent.begin(), absent.end()});
  };
  for (int rank = 0; rank < size(); ++rank) {
    const Account& account = of(rank);
    if (account.n_waits == 0 && findings_.ranks[rank].state != WEFT__AGENT__TESTIMONY__STATE__ENDED)
      graph.set_free(rank);
    if (account.more_waits > 0) graph.add_alternative(rank, anybody);
    for (const Wait* wait : waits_in(account)) {
      if (wait->n_needs == 0 && wait->manner != WEFT__ACCOUNT__WAIT__MANNER__BLOCKED) graph.set_free(rank);
      if (wait->n_needs == 0 || wait->more_needs > 0) graph.add_alternative(rank, anybody);
      for (const Need* need : needs_of(*wait)) graph.add_alternative(rank, node_for(*need));
    }
  }
  return graph.cycle();
}

std::vector<NearMiss> Accounts::near_misses() const {
  std::vector<NearMiss> misses;
  for (const auto& [occasion, attendance] : collectives_) {
    if (attendance.present.size() < 2 || attendance.need->ordinal == 0) continue;
    std::vector<std::string> kinds;
    for (const auto& [kind, ranks] : attendance.present) {
      if (kinds.size() < 3) kinds.push_back(fmt::format("the {} to {}", kind, name_ranks(ranks)));
    }
    misses.push_back({attendance.present.begin()->second.front(),
                      fmt::format("collective {} on {} is {}", attendance.need->ordinal,
                                  name_team(attendance.need->team), join(kinds, ", but "))});
  }

  std::map<std::tuple<std::uint64_t, int, int>, int> holders;  // by context, sender and tag
  for (int rank = 0; rank < size(); ++rank) {
    for (const Need* held : unreceived_in(of(rank))) {
      if (held->team != nullptr) holders.emplace(std::tuple(held->team->context, held->peer, held->tag), rank);
    }
  }
  const auto explain = [&](int rank, const Need& wanted) {
    for (const Need* held : unreceived_in(of(rank))) {
      if (std::string difference = compare(wanted, *held); !difference.empty()) return difference;
    }
    const auto holder = holders.find({wanted.team->context, wanted.peer, wanted.tag});
    if (holder == holders.end() || holder->second == rank) return std::string();
    return fmt::format("{} has sent such a message to rank {}", name_peer(wanted), holder->second);
  };
  for (int rank = 0; rank < size(); ++rank) {
    for (const Need* wanted : all_needs_of(rank)) {
      const std::string difference = lacks_message(*wanted) ? explain(rank, *wanted) : "";
      if (difference.empty()) continue;
      misses.push_back({rank, fmt::format("rank {} waits for {}, but {}", rank, describe(*wanted), difference)});
      break;
    }
  }
  return misses;
}

}  // namespace weft::launch
