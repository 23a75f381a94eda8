#include "tools/weft/job_rates.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "ipc/clock.hpp"

namespace weft::tools {
namespace {

using Activity = Weft__Agent__Activity;
using CallActivity = Weft__Agent__CallActivity;
using Status = Weft__Agent__RankStatus;

// A smaller difference in the time in MPI comes and goes by chance.
constexpr double telling_margin = 0.05;

void sort_by_share(std::vector<CallRates>& calls) {
  std::ranges::stable_sort(calls, std::greater(), &CallRates::share);
}

std::optional<Rates> rates_between(const Status& earlier, const Status& later) {
  if (earlier.activity == nullptr || later.activity == nullptr || later.state != std::string_view("running")) return {};
  const Activity& from = *earlier.activity;
  const Activity& to = *later.activity;
  if (from.since != to.since || to.time <= from.time) return {};
  const auto share = [&](std::int64_t time) { return std::max<double>(time, 0) / (to.time - from.time); };
  const auto rate = [&](std::int64_t count) { return share(count) * ipc::second; };
  Rates rates{.mpi_share = std::min(share(to.time_in_mpi - from.time_in_mpi), 1.0),
              .calls = rate(to.calls_made - from.calls_made),
              .messages_sent = rate(to.messages_sent - from.messages_sent),
              .bytes_sent = rate(to.bytes_sent - from.bytes_sent),
              .messages_received = rate(to.messages_arrived - from.messages_arrived),
              .bytes_received = rate(to.bytes_arrived - from.bytes_arrived)};
  const std::span known(from.calls, from.n_calls);
  for (const CallActivity* call : std::span(to.calls, to.n_calls)) {
    const auto same = std::ranges::find(known, std::string_view(call->name), &CallActivity::name);
    // One that a full list lacked may have had any totals.
    if (same == known.end() && known.size() == WEFT__AGENT__CALL_ACTIVITY__LIMIT__PER_RANK) continue;
    const CallActivity before = same != known.end() ? **same : CallActivity{};
    if (call->time <= before.time && call->count == before.count) continue;
    rates.by_call.push_back({call->name, share(call->time - before.time), rate(call->count - before.count),
                             rate(call->bytes - before.bytes)});
  }
  sort_by_share(rates.by_call);
  return rates;
}

std::string transports_of(const Status& rank, bool has_neighbours) {
  if (rank.links == nullptr || *rank.links->name == '\0') return "shm";
  return fmt::format("{}{}{}", has_neighbours ? "shm+" : "", rank.links->name,
                     rank.links->sidecar_pid != 0 ? ":sidecar" : "");
}

Rates sum_up(const std::vector<const RankRates*>& ranks) {
  Rates whole;
  std::map<std::string, CallRates> calls;
  for (const RankRates* rank : ranks) {
    const Rates& rates = *rank->rates;
    whole.mpi_share += rates.mpi_share / ranks.size();
    for (const auto rate : {&Rates::calls, &Rates::messages_sent, &Rates::bytes_sent, &Rates::messages_received,
                            &Rates::bytes_received}) {
      whole.*rate += rates.*rate;
    }
    for (const CallRates& call : rates.by_call) {
      CallRates& sum = calls[call.name];
      sum = {call.name, sum.share + call.share / ranks.size(), sum.calls + call.calls, sum.bytes + call.bytes};
    }
  }
  for (const auto& [name, call] : calls) whole.by_call.push_back(call);
  sort_by_share(whole.by_call);
  return whole;
}

}  // namespace

JobRates::JobRates(const JobReport& earlier, const JobReport& later) : job(*later.job->job_status) {
  std::map<int, int> ranks_on_node;
  for (const auto& rank : later.ranks) ++ranks_on_node[rank->rank_status->node];
  for (std::size_t rank = 0; rank < later.ranks.size(); ++rank) {
    const Status& status = *later.ranks[rank]->rank_status;
    ranks.push_back(
        {&status, transports_of(status, ranks_on_node[status.node] > 1),
         rank < earlier.ranks.size() ? rates_between(*earlier.ranks[rank]->rank_status, status) : std::nullopt});
  }
  std::vector<const RankRates*> measured;
  for (const RankRates& rank : ranks) {
    if (rank.rates) measured.push_back(&rank);
    if (!slowest && rank.status->state == std::string_view("not answering")) slowest = rank.status->rank;
  }
  if (measured.empty()) return;
  whole = sum_up(measured);
  std::ranges::stable_sort(measured, {}, [](const RankRates* rank) { return rank->rates->mpi_share; });
  median_share = measured[measured.size() / 2]->rates->mpi_share;
  const RankRates& least = *measured.front();
  if (!slowest && median_share - least.rates->mpi_share >= telling_margin) slowest = least.status->rank;
}

}  // namespace weft::tools
