// Advances one lane: takes in the frames that have come, and goes on with what was waiting for them or for room.
#pragma once

#include "kernel/messaging/lane.hpp"

namespace weft {

// Needs the lane's lock, and never blocks. Says whether anything moved.
bool progress(Lane& lane, Driver driver);
// Without the lock. Counts a pass as made, and says so, if it plainly would move nothing.
bool skip_idle_pass(Lane& lane);

// Takes in a frame that has come over a link.
void take_frame(Lane& lane, Channel& channel, const ipc::Cell& cell);
// The same for a whole message.
void take_whole(Lane& lane, Channel& channel, Envelope envelope, const std::byte* bytes, Bytes size);

// Takes back the ring of a peer that has ended, if it has one, and drops the frames that are left in it.
void abandon_ring(Lane& lane, Channel& channel);

}  // namespace weft
