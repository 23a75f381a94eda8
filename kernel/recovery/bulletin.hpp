// The bulletin is what a process tells those of other jobs that have it as an informant: the failures in its own job,
// and the revocations that it has heard of. Each subscriber gets all of it once, however late it asks.
#pragma once

#include <string_view>

namespace weft {

class Channel;
class Lane;

// Any thread may call it, under any lock. The next circulation tells it.
void add_to_bulletin(std::string_view item);

// These need the lane's lock. Subscribing twice changes nothing.
void subscribe_to_bulletin(Lane& lane, Channel& informant);
void add_subscriber(Lane& lane, const Channel& subscriber);
void circulate_bulletin(Lane& lane);

}  // namespace weft
