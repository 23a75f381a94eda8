// The receiver's side of a message: its match with a receive, its stay until then, and the bytes that come in frames.
#pragma once

#include <algorithm>
#include <functional>

#include "kernel/messaging/lane.hpp"

namespace weft {

[[gnu::always_inline]] inline void aim(Request& receive, const Buffer& into) {
  receive.use(into);
  receive.size = 0;
}

[[gnu::always_inline]] inline Request& make_receive(Lane& lane, const Buffer& into) {
  Request& receive = lane.requests.take(lane, Request::Kind::receive);
  aim(receive, into);
  return receive;
}

// Takes a kept message, for a receive or a matched probe.
void take_message(Lane& lane, Message& message);
// Gives a message that was taken to its receive.
void hand_over(Lane& lane, Message& message, Request& receive);
// What both come to for a tiny message and a receive that nothing depends on.
void receive_tiny(Lane& lane, Message& message, Request& receive) noexcept;

// No kept message may match.
[[gnu::always_inline]] inline void post(Lane& lane, Request& receive, Envelope pattern) {
  receive.envelope = pattern;
  receive.stage = Request::Stage::posted;
  lane.posted.post(receive);
}

// Gives the receive the oldest kept message that matches, or else posts it.
void match_or_post(Lane& lane, Request& receive, Envelope pattern);

[[gnu::always_inline]] inline void start_receive(Lane& lane, Request& receive, Envelope pattern) {
  lane.kept.empty() ? post(lane, receive, pattern) : match_or_post(lane, receive, pattern);
}

// Completes a receive with a whole message, of which it stores only what fits.
[[gnu::always_inline]] inline void deliver(Lane& lane, Request& receive, Envelope envelope, const std::byte* bytes,
                                           Bytes size) {
  receive.envelope = envelope;
  receive.size = size;
  receive.buffer.unpack(0, bytes, std::min(size, receive.buffer.size()));
  lane.complete(receive);
}

// Completes a receive whose bytes came in parts.
void complete_receive(Lane& lane, Request& receive);
// With an error class, the receive fails with that where it would have been cancelled.
void cancel_receive(Lane& lane, Request& receive, int error_class = MPI_SUCCESS);
// For one that has matched the message of a sender that has died before all of it had come.
void fail_receive(Lane& lane, Request& receive);

// The frames that open a message. `receive` has matched it and is posted no more; null if there is none.
void keep_whole(Lane& lane, Channel& channel, Envelope envelope, const std::byte* bytes, Bytes size);
void on_first(Lane& lane, Channel& channel, ipc::Cell cell, Request* receive);
void on_offer(Lane& lane, Channel& channel, const OpeningFrame& frame, Request* receive);

// The payload is null if a link has landed it in place.
void on_data(Lane& lane, Channel& channel, const DataFrame& frame, const std::byte* payload);
void on_cancel(Lane& lane, Channel& channel, const OpeningFrame& frame);

// Drops the messages of a peer that is gone, for which no receive can be posted any more.
void drop_messages_from(Lane& lane, const Channel& channel);
// Their senders are not told.
void drop_messages_if(Lane& lane, const std::function<bool(const Message&)>& is_useless);

// Receives into the heap the offers that other MPIs would have buffered, so that their senders can go on.
enum class Absorb { within_credit, all };
// Says whether it did.
bool absorb_offers(Lane& lane, Absorb how_many);

}  // namespace weft
