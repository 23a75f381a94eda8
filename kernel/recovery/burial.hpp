// Frees a lane of a peer that has died, whatever it was in the middle of. Both need the lane's lock.
#pragma once

#include "kernel/group/process.hpp"

namespace weft {

class Channel;
class Guest;
class Lane;

// Takes in the frames that it had finished.
void hear_last_words(Lane& lane, ProcessName peer);
// Drops the rest, and fails each send and receive that was matched with it or on its way to it.
void bury(Lane& lane, ProcessName peer);

// Null if the lane has none, or none any more.
Channel* existing_channel(Lane& lane, ProcessName peer);
Guest* guest_named(Lane& lane, ProcessName name);

}  // namespace weft
