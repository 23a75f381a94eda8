#include "kernel/messaging/point_to_point.hpp"

namespace weft {
namespace {

bool look(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken) {
  if (from == no_process) {
    describe(status, no_process, any_tag, 0);
    return true;
  }
  Lane& lane = endpoint.lane();
  const std::lock_guard lock(lane);
  Message* message = lane.matcher.find_message({endpoint.context(), from, tag});
  if (message == nullptr) return false;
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

void probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken) {
  wait_until(endpoint.lane().topic, [&] { return look(endpoint, from, tag, status, taken); });
}

bool try_probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken) {
  const auto found = [&] { return look(endpoint, from, tag, status, taken); };
  return found() || test_for(endpoint.lane().topic, found);
}

void receive_taken(Request& taken, const Buffer& into) {
  const std::lock_guard lock(*taken.lane);
  Message& message = *taken.message;
  taken.flags.kind = Request::Kind::receive;
  taken.envelope = message.envelope;
  aim(taken, into);
  hand_over(*taken.lane, message, taken);
}

Request& receive_nothing() {
  Lane& lane = spare_lane();
  const std::lock_guard lock(lane);
  Request& receive = make_receive(lane, {}, {{}, no_process, any_tag});
  start_receive_from(lane, receive);
  return receive;
}

}  // namespace weft
