#include "tools/mpiexec/hangs/findings.hpp"

#include <algorithm>

namespace weft::launch {
namespace {

constexpr std::uint32_t under_way = WEFT__AGENT__TESTIMONY__DOUBT__TRAFFIC | WEFT__AGENT__TESTIMONY__DOUBT__BUSY_THREAD;
// These leave no way out, but the user wants the job to stay.
constexpr std::uint32_t reprieves = WEFT__AGENT__TESTIMONY__DOUBT__SPARED | WEFT__AGENT__TESTIMONY__DOUBT__DEBUGGER;

}  // namespace

std::uint32_t Findings::doubts() const {
  std::uint32_t all = has_lodgers ? WEFT__AGENT__TESTIMONY__DOUBT__OTHER_JOB : 0;
  for (const Testimony& rank : ranks) all |= rank.doubts;
  return all;
}

bool Findings::all_wait() const {
  const auto is_ended = [](const Testimony& rank) { return rank.state == WEFT__AGENT__TESTIMONY__STATE__ENDED; };
  const auto is_blocked = [](const Testimony& rank) {
    return rank.state == WEFT__AGENT__TESTIMONY__STATE__RUNNING &&
           (rank.doubts & WEFT__AGENT__TESTIMONY__DOUBT__ACTIVE) == 0;
  };
  return std::ranges::any_of(ranks, is_blocked) &&
         std::ranges::all_of(ranks, [&](const Testimony& rank) { return is_ended(rank) || is_blocked(rank); });
}

bool Findings::have_same_waits_as(const Findings& earlier) const {
  return std::ranges::equal(ranks, earlier.ranks, [](const Testimony& now, const Testimony& then) {
    return now.state == then.state && now.entries == then.entries;
  });
}

bool Findings::stand_still_since(const Findings& earlier) const {
  const auto is_alike = [](const Testimony& now, const Testimony& then) {
    return now.movements == then.movements && now.doubts == then.doubts;
  };
  return all_wait() && (doubts() & under_way) == 0 && has_lodgers == earlier.has_lodgers &&
         have_same_waits_as(earlier) && std::ranges::equal(ranks, earlier.ranks, is_alike);
}

bool Findings::is_deadlock() const { return stands_still && (doubts() & ~reprieves) == 0; }

}  // namespace weft::launch
