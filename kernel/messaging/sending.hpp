// The sender's side of a message up to its match: eagerly while the receiver gives credit, and otherwise as an offer.
#pragma once

#include "kernel/messaging/lane.hpp"

namespace weft {

// No longer than this goes eagerly. It is the largest limit that programs know from other MPIs' defaults.
constexpr Bytes eager_limit = 64 << 10;
// No longer than this goes as one frame, whatever the channel.
constexpr Bytes single_frame_limit = ipc::Inbox::largest_payload;

// Sends a message as one frame, if it is short and there is credit and room.
[[gnu::always_inline]] inline bool send_whole(Channel& channel, const Buffer& from, const Envelope& envelope) {
  const Bytes size = from.size();
  if (size > single_frame_limit || channel.presence().congested.load(std::memory_order_relaxed)) return false;
  const bool tiny = size <= tiny_limit;
  ipc::Cell cell = channel.claim(tiny ? 0 : size);
  if (!cell) return false;
  auto& frame = body_of<EagerFrame>(cell);
  // The slot, which the receiver is polling, is written last and all at once.
  if (tiny) {
    from.pack(0, frame.bytes, size);
  } else {
    channel.fill(cell, from, 0);
  }
  frame.envelope = envelope;
  channel.publish(cell, tiny ? static_cast<std::uint8_t>(size) : label_of(FrameKind::whole));
  return true;
}

// The fast path of a standard send, which needs no request. Says whether the message has left.
[[gnu::always_inline]] inline bool send_at_once(Channel& channel, const Buffer& from, const Envelope& envelope) {
  return channel.backlog.empty() && send_whole(channel, from, envelope);
}

Request& make_send(Lane& lane, Channel& channel, const Buffer& from, const Envelope& envelope, SendMode mode);
void start_send(Lane& lane, Request& send);
void cancel_send(Lane& lane, Request& send);

// Sends what there is room for. Says whether anything left.
bool flush_backlog(Lane& lane, Channel& channel);
// Sends the bytes from send.moved up to send.limit as `data`, as far as there is room. Says whether any left.
bool send_fragments(Channel& channel, Request& send);

// The receiver has matched the send, or has given it back.
void answer(Channel& channel, Request& send);
void on_receipt(Lane& lane, Channel& channel, Request& send);
void on_cancelled(Lane& lane, Channel& channel, Request& send);

}  // namespace weft
