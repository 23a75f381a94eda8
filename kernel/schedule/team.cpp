#include "kernel/schedule/team.hpp"

#include "kernel/messaging/waiting.hpp"

namespace weft {

Series::Turn Team::await_turn() {
  Lane& lane = endpoint().lane();
  Turn turn{};
  const auto taken = [&] {
    const std::lock_guard lock(lane);
    return take(turn);
  };
  if (!taken()) wait_until(lane.topic, taken);
  return turn;
}

}  // namespace weft
