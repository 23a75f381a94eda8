// Ends the sends and receives that wait in vain on a troubled endpoint. Starting one checks for next to nothing, so
// that jobs in which nothing fails pay nothing. Instead, a call that has waited for a while sweeps again.
#pragma once

namespace weft {

class Lane;
struct Request;

// These two need the lane's lock, and say whether any request was completed.
bool sweep_trouble(Lane& lane);
// Only if there has been a mishap, and for a tenth of the time at most.
bool sweep_trouble_if_due(Lane& lane);

// Whether it is a receive from any source that the program must not wait for until it has acknowledged a failure.
// It stays posted. Takes the lane's lock.
bool is_orphaned(const Request& request);

}  // namespace weft
