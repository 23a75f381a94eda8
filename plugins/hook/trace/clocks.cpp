#include "plugins/hook/trace/clocks.hpp"

#include <algorithm>
#include <limits>

namespace weft::trace {
namespace {

using ipc::Nanoseconds;

// The first makes the connection, and some others meet a busy core.
constexpr int exchanges = 16;

// The other clock is read between two readings of this one, which bounds its lead from both sides.
ClockReading ask(const Talk& talk, std::int32_t rank) {
  Nanoseconds least = std::numeric_limits<Nanoseconds>::min();
  Nanoseconds most = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds theirs = 0;
  for (int exchange = 0; exchange < exchanges; ++exchange) {
    const Nanoseconds before = ipc::now();
    if (!talk.send(rank, Topic::clock, std::span(&theirs, 1)) || !talk.receive(rank, std::span(&theirs, 1))) return {};
    least = std::max(least, theirs - ipc::now());
    most = std::min(most, theirs - before);
  }
  // Nodes that are parts of one machine have the very same clock.
  return {theirs, least <= 0 && most >= 0 ? 0 : least + (most - least) / 2};
}

void answer(const Talk& talk) {
  Nanoseconds time = 0;
  for (int exchange = 0; exchange < exchanges && talk.receive(0, std::span(&time, 1)); ++exchange) {
    time = ipc::now();
    talk.send(0, Topic::clock, std::span(&time, 1));
  }
}

}  // namespace

std::vector<ClockReading> compare_clocks(const Talk& talk) {
  std::vector<ClockReading> readings(1);
  // Nodes are numbered in the order of their first ranks.
  for (std::int32_t rank = 1, next_node = 1; talk.team.nodes != nullptr && rank < talk.team.size; ++rank) {
    if (talk.node_of(rank) != next_node) continue;
    ++next_node;
    if (talk.team.rank == 0) readings.push_back(ask(talk, rank));
    if (talk.team.rank == rank) answer(talk);
  }
  return readings;
}

Nanoseconds ClockCorrection::operator()(Nanoseconds time) const {
  if (first.time == 0) return time - last.lead;
  if (last.time <= first.time) return time - first.lead;
  const double part = static_cast<double>(time - first.time) / static_cast<double>(last.time - first.time);
  const double drift = std::clamp(part, 0.0, 1.0) * static_cast<double>(last.lead - first.lead);
  return time - first.lead - static_cast<Nanoseconds>(drift);
}

}  // namespace weft::trace
