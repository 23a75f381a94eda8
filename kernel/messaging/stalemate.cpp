#include "kernel/messaging/stalemate.hpp"

#include <algorithm>
#include <optional>

#include "kernel/guest/guest_lane.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/recovery/mishaps.hpp"

namespace weft {
namespace {

// A loop of tests reports at least this often, unless it has real work to do in between.
constexpr ipc::Nanoseconds polling_pulse = 50 * ipc::millisecond;

// Nothing if a rank on another node has yet to answer.
std::optional<Standing> ask(Lane& lane, LocalRank rank) {
  if (has_failed({lane.node.job().self.job, lane.node.rank_of(rank)})) return Standing{true, LocalRank::any};
  if (lane.node.holds(rank)) return standing_of(lane.node.presence(rank));
  return lane.remote->channel(rank).standing(lane.remote->survey());
}

std::optional<bool> all_idle(Lane& lane) {
  const Node& node = lane.node;
  // Asking a rank elsewhere makes a link to it. So no more are asked at once than have answered, or a few.
  constexpr int first_questions = 32;
  int unanswered = 0;
  // From this rank on, so that a busy neighbour mostly spares the questions.
  for (int step = 1; step < node.job().size; ++step) {
    const auto standing = ask(lane, node.local_rank(Rank{(number(node.job().self.rank) + step) % node.job().size}));
    if (standing && !standing->idle) return false;
    if (!standing && ++unanswered >= std::max(first_questions, step / 2)) break;
  }
  if (unanswered > 0) return {};
  return lane.guests ? lane.guests->all_idle() : true;
}

std::optional<bool> follow_waits(Lane& lane, LocalRank awaited) {
  // As many steps as there are ranks have gone round a cycle.
  for (int steps = 0; awaited != LocalRank::any; ++steps) {
    if (awaited == lane.node.self() || steps == lane.node.job().size) return true;
    const std::optional<Standing> standing = ask(lane, awaited);
    if (!standing) return {};
    if (!standing->idle) return false;
    awaited = standing->awaited;
  }
  return all_idle(lane);
}

}  // namespace

Standing standing_of(const Presence& rank) {
  // Asleep, and nothing has come since it last looked: a ring disarms only its own lane.
  const LaneSet attended = rank.attended;
  if (rank.sleepers > 0 && rank.idle && (rank.doorbell.armed() & attended) == attended) return {true, rank.awaited};
  return {rank.phase == Presence::Phase::stopped || ipc::now() - rank.polled_at < polling_pulse, LocalRank::any};
}

bool stalemate(Lane& lane, LocalRank awaited) {
  const std::optional<bool> verdict = follow_waits(lane, awaited);
  if (verdict && lane.remote) lane.remote->conclude_survey();
  return verdict.value_or(false);
}

}  // namespace weft
