#include "kernel/group/member_index.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <tuple>

namespace weft {
namespace {

// Any two ranks make a run, and three often do by chance. Each such stride would be a family of its own.
constexpr int shortest_indexed_run = 4;

int lowest(const Run& run) { return number(run[run.stride > 0 ? 0 : run.size - 1].rank); }
int highest(const Run& run) { return number(run[run.stride > 0 ? run.size - 1 : 0].rank); }
int spacing_of(const Run& run) { return std::abs(run.stride); }

auto order(JobId job, int rank, int spacing) { return std::tuple(job, rank % spacing, rank); }
auto order_of(const Run& run) { return order(run.job, lowest(run), spacing_of(run)); }

}  // namespace

MemberIndex::MemberIndex(const Members& members) {
  std::vector<Run> runs;
  for (int number = 0; number < members.run_count(); ++number) {
    const Run& run = members.run(number);
    if (run.size >= shortest_indexed_run) {
      runs.push_back(run);
      continue;
    }
    for (int index = 0; index < run.size; ++index) runs.push_back({run.job, run[index].rank, 1, 1, run.place + index});
  }
  std::ranges::sort(runs, {}, [](const Run& run) { return std::pair(spacing_of(run), order_of(run)); });
  for (auto first = runs.begin(); first != runs.end();) {
    const auto end = std::ranges::upper_bound(first, runs.end(), spacing_of(*first), {}, spacing_of);
    families_.push_back({spacing_of(*first), {first, end}});
    first = end;
  }
}

MemberIndex::Finding MemberIndex::find(ProcessName process, int stride) const {
  int absent = INT_MAX;
  for (const Family& family : families_) {
    const Finding finding = family.find(process, stride);
    if (finding.place) return finding;
    absent = std::min(absent, finding.alike);
  }
  return {std::nullopt, absent};
}

MemberIndex::Finding MemberIndex::Family::find(ProcessName process, int stride) const {
  const int rank = number(process.rank);
  const auto in_line = [&](const Run& run) { return run.job == process.job && (lowest(run) - rank) % spacing == 0; };
  const auto after = std::ranges::upper_bound(runs, order(process.job, rank, spacing), {}, order_of);
  const Run* const above = after != runs.end() && in_line(*after) ? &*after : nullptr;
  const Run* const below = after != runs.begin() && in_line(after[-1]) ? &after[-1] : nullptr;

  const std::optional<int> place = below != nullptr ? below->place_of(process) : std::nullopt;
  if (stride % spacing != 0) return {place, 1};
  if (place) return {place, ((stride > 0 ? highest(*below) : lowest(*below)) - rank) / stride + 1};
  if ((stride > 0 ? above : below) == nullptr) return {place, INT_MAX};
  return {place, ((stride > 0 ? lowest(*above) - 1 : highest(*below) + 1) - rank) / stride + 1};
}

}  // namespace weft
