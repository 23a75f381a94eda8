// A blocking receive that takes its message straight from the source's ring, and so is neither posted nor matched.
// All of these need the lane's lock.
#pragma once

#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/request/status.hpp"

namespace weft {

// Null unless that rank writes to a ring of this one's.
[[gnu::always_inline]] inline Channel* find_ring_from(const Endpoint& endpoint, Rank from) {
  const Lane& lane = endpoint.lane();
  Channel* channel = endpoint.routes.find(from);
  if (channel == nullptr) channel = lane.find_channel(lane.node.local_rank(endpoint.peers().member(from)));
  return channel != nullptr && channel->reads_ring() ? channel : nullptr;
}

// Null also if the lane has anything else to do.
[[gnu::always_inline]] inline Channel* find_ring_if_idle(const Lane& lane, const Endpoint& endpoint, Rank from) {
  if (lane.remote || !lane.posted.empty() || !lane.kept.empty() || !lane.busy.empty() || lane.operations > 0) {
    return nullptr;
  }
  Channel* const channel = find_ring_from(endpoint, from);
  return channel != nullptr && channel->unanswered == 0 ? channel : nullptr;
}

// Says whether the ring's first frame was all of a message that is wanted and fits.
[[gnu::always_inline]] inline bool take_from_ring(Channel& channel, const ipc::Cell& cell, const Buffer& into,
                                                  Envelope wanted, Status* status) {
  if (!is_whole(cell.heading.label())) return false;
  const auto& frame = body_of<EagerFrame>(cell);
  const auto [bytes, size] = contents_of(cell);
  if (wanted.tag == any_tag) wanted.tag = frame.envelope.tag;
  if (frame.envelope != wanted || size > into.size()) return false;
  channel.expect_more_like(cell);
  into.unpack(0, bytes, size);
  describe(status, wanted.source, wanted.tag, size);
  channel.consume(cell);
  return true;
}

}  // namespace weft
