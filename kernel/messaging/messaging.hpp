// Starts and stops this process's messaging: its part of the node's segment, its lanes and the service thread.
#pragma once

#include <array>

#include "kernel/control/job.hpp"
#include "kernel/error/result.hpp"
#include "kernel/messaging/envelope.hpp"

namespace weft {

class Lane;
class Node;

// Waits for no other process. Endpoints can be made once it has succeeded.
Result<> start_messaging(const Job& job);
// Waits until everything that was sent has left this process. Messaging can be started again, and messages that
// have no receive yet are still there then.
void stop_messaging();

// Whether the lanes have their remote parts, as in a job of several nodes.
bool has_links();
// Gives them to a job of one node, which has met a far guest. Messaging has been started.
Result<> require_links();

// Whether there has been a first start. Those below exist from then until the process ends.
bool has_lanes();
extern constinit Node* started_node;
extern constinit std::array<Lane*, lane_count> started_lanes;
inline const Node& this_node() { return *started_node; }
inline Lane& lane_at(int index) { return *started_lanes[index]; }
// For requests that belong to no communicator.
Lane& spare_lane();

}  // namespace weft
