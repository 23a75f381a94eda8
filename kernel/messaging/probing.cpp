#include "kernel/messaging/probing.hpp"

#include <algorithm>

#include "kernel/hook/messages.hpp"
#include "kernel/messaging/point_to_point.hpp"

namespace weft {
namespace {

// Tells of a message that is first in its ring, and leaves it there. Its receive then spares the copy that keeping it
// would take. Any other frame, or a second probe of the same, needs a pass of progress instead.
bool describe_in_ring(Lane& lane, Envelope pattern, Status* status) {
  if (!lane.posted.empty() || lane.probed_channel() != nullptr || lane.inbox.peek() || observed()) return false;
  const auto found = std::ranges::find_if(lane.hot, &Channel::has_frame);
  if (found == lane.hot.end()) return false;
  Channel& channel = **found;
  const ipc::Cell cell = channel.peek();
  if (!cell || cell.heading.label() > label_of(FrameKind::first)) return false;
  const Envelope envelope = body_of<EagerFrame>(cell).envelope;
  if (number(envelope.tag) < 0 || !matches(pattern, envelope)) return false;
  describe(status, envelope.source, envelope.tag, message_size(cell));
  channel.probed = true;
  // The other senders then have their turn before its next.
  std::rotate(found, found + 1, lane.hot.end());
  return true;
}

// For a probe that has found nothing. Needs the lane's lock, under which a dead rank's last messages have come in.
[[gnu::cold]] Result<> check_source(const Endpoint& endpoint, Rank from) {
  if (from != any_source) return has_failed(endpoint.peers().member(from)) ? failure_of(from) : Result<>();
  return endpoint.trouble.has_unacknowledged() ? endpoint.trouble.explain() : Result<>();
}

// Says whether the probe is over, and then how in `outcome`.
bool look(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken, Result<>& outcome) {
  Lane& lane = endpoint.lane();
  const std::lock_guard lock(lane);
  if (endpoint.trouble.revoked) [[unlikely]] {
    outcome = revocation();
    return true;
  }
  if (from == no_process) {
    describe(status, no_process, any_tag, 0);
    return true;
  }
  const Envelope pattern{endpoint.context(), from, tag};
  Message* message = lane.kept.find(pattern);
  if (message == nullptr && taken == nullptr && describe_in_ring(lane, pattern, status)) return true;
  if (message == nullptr) return endpoint.trouble.any() && !(outcome = check_source(endpoint, from));
  describe(status, message->envelope.source, message->envelope.tag, message->size);
  if (taken != nullptr) {
    *taken = &lane.requests.take(lane, Request::Kind::message);
    take_message(lane, *message);
    (*taken)->message = message;
    hold(**taken, endpoint);
  }
  return true;
}

}  // namespace

Result<> probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken) {
  Result<> outcome;
  const Awaited::Probe probe{endpoint, from, tag};
  const auto found = [&] { return look(endpoint, from, tag, status, taken, outcome); };
  // What comes during a pause is looked at before a poll would take it out of its ring.
  for (Waiter waiter(endpoint.lane().topic, &probe); !found();) {
    const bool moved = poll(endpoint.lane());
    if (found()) break;
    waiter.after_poll(moved);
  }
  return outcome;
}

Result<bool> try_probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken) {
  Result<> outcome;
  const auto found = [&] { return look(endpoint, from, tag, status, taken, outcome); };
  if (!found() && !test_for(endpoint.lane().topic, found)) return false;
  WEFT_TRY(outcome);
  return true;
}

void receive_taken(Request& taken, const Buffer& into) {
  const std::lock_guard lock(*taken.lane);
  Message& message = *std::exchange(taken.message, nullptr);
  taken.flags.kind = Request::Kind::receive;
  taken.envelope = message.envelope;
  aim(taken, into);
  if (observed()) follow_match(message, taken);
  hand_over(*taken.lane, message, taken);
}

Request& receive_nothing() {
  Lane& lane = spare_lane();
  const std::lock_guard lock(lane);
  Request& receive = make_receive(lane, {});
  start_receive_from(lane, receive, {{}, no_process, any_tag});
  return receive;
}

}  // namespace weft
