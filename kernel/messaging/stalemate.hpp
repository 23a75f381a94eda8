// Finds out whether ranks wait only for each other, so that nothing but credit can end their waits.
#pragma once

#include "kernel/messaging/node.hpp"

namespace weft {

class Lane;

// Whether a rank can only be woken by another, and by which.
struct Standing {
  bool idle;
  LocalRank awaited;
};

Standing standing_of(const Presence& rank);

// Whether every rank that this one's wait depends on is itself asleep in a wait, so that only credit can end it.
// Ranks on other nodes are asked, so the answer is false until a later call has their replies. Needs the lane's lock.
bool stalemate(Lane& lane, LocalRank awaited);

}  // namespace weft
