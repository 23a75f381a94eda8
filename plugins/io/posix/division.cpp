#include "plugins/io/posix/division.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace weft::posix {
namespace {

using Wide = __int128;

// From these lengths on, a call for each run costs less than passing the run to another rank.
constexpr Bytes long_local_read = 12 * kibibyte;
constexpr Bytes long_local_write = 16 * kibibyte;
constexpr Bytes long_remote_run = mebibyte;
// A shorter one is not worth another aggregator's messages.
constexpr Bytes least_local_window = 32 * kibibyte;
// So few local calls on each rank cost less than one exchange.
constexpr Count few_local_runs = 4;
// The most file that the data may be spread over, for each of its bytes. Beyond the first, few runs would be joined;
// beyond the second, even if the program insists, most of the time would go to empty windows.
constexpr Bytes widest_spread = 4;
constexpr Bytes widest_forced_spread = 1024;

struct Totals {
  Stretch hull{std::numeric_limits<Bytes>::max(), 0};
  Wide size = 0;
  Wide runs = 0;
  Wide hull_sizes = 0;
  bool ascending = true;
};

Totals add_up(std::span<const Footprint> footprints) {
  Totals totals;
  for (const Footprint& footprint : footprints) {
    if (footprint.size == 0) continue;
    totals.hull = {std::min(totals.hull.first, footprint.hull.first), std::max(totals.hull.end, footprint.hull.end)};
    totals.size += footprint.size;
    totals.runs += footprint.runs;
    totals.hull_sizes += footprint.hull.size();
    totals.ascending = totals.ascending && footprint.ascending;
  }
  return totals;
}

bool pays(const Totals& totals, bool writes, const Hints& hints, int ranks) {
  if (totals.hull.size() > totals.size * widest_spread || totals.runs == 1) return false;
  const Wide mean_run = totals.size / totals.runs;
  if (!hints.local) return mean_run < std::max(long_remote_run, hints.stripe);
  const bool interleaved = totals.hull_sizes > totals.hull.size();
  return interleaved && totals.runs > few_local_runs * ranks &&
         mean_run < (writes ? long_local_write : long_local_read);
}

// The first rank of each node, then the second of each, and so on.
std::vector<int> choose_aggregators(const weft_team& team, int count) {
  std::vector<int> ranks(team.nodes != nullptr ? team.size : count);
  std::iota(ranks.begin(), ranks.end(), 0);
  if (team.nodes == nullptr) return ranks;
  std::vector<int> seen(team.size);
  std::vector<int> place_on_node(team.size);
  for (const int rank : ranks) place_on_node[rank] = seen[team.nodes[rank]]++;
  std::ranges::stable_sort(ranks, {}, [&](int rank) { return place_on_node[rank]; });
  ranks.resize(count);
  return ranks;
}

// Whole stripes, so that no two aggregators write to one; and no more of them than gives each aggregator some.
Bytes choose_window_size(Bytes spread, int aggregators, const Hints& hints) {
  if (hints.collective_buffer < hints.stripe) return hints.collective_buffer;
  const Bytes share = std::max(spread / aggregators, hints.local ? least_local_window : long_remote_run);
  return std::min(share / hints.stripe + 1, hints.collective_buffer / hints.stripe) * hints.stripe;
}

}  // namespace

bool may_aggregate(bool writes, const Hints& hints, const weft_team& team) {
  const Choice choice = writes ? hints.collective_writes : hints.collective_reads;
  // The page cache is nearer than another node.
  if (choice == Choice::automatic) return writes || !hints.local || team.nodes == nullptr;
  return choice == Choice::enable;
}

std::optional<Division> divide(std::span<const Footprint> footprints, bool writes, const Hints& hints,
                               const weft_team& team) {
  const Totals totals = add_up(footprints);
  if (totals.size == 0 || !totals.ascending) return {};
  const bool forced = (writes ? hints.collective_writes : hints.collective_reads) == Choice::enable;
  if (forced ? totals.hull.size() > totals.size * widest_forced_spread : !pays(totals, writes, hints, team.size)) {
    return {};
  }
  const int count = hints.aggregator_count(team);
  const Bytes size = choose_window_size(totals.hull.size(), count, hints);
  return Division{size, totals.hull.first / size, (totals.hull.end - 1) / size + 1, choose_aggregators(team, count)};
}

}  // namespace weft::posix
