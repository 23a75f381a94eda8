// The sender's side of a message up to its match: eagerly while the receiver gives credit, and otherwise as an offer.
#pragma once

#include "kernel/messaging/lane.hpp"
#include "kernel/tool/observation.hpp"

namespace weft {

// No longer than this goes as one frame, whatever the channel.
constexpr Bytes single_frame_limit = ipc::Inbox::largest_payload;

// No longer than this is simply copied into a ring.
constexpr Bytes short_limit = PayloadWriter::shortest_uncached - 1;

// Gives the frame's label.
[[gnu::always_inline]] inline std::uint8_t fill_tiny(ipc::Cell cell, const Buffer& from, Envelope envelope) {
  auto& frame = body_of<EagerFrame>(cell);
  from.pack(0, frame.bytes, from.size());
  frame.envelope = envelope;
  return static_cast<std::uint8_t>(from.size());
}

[[gnu::always_inline]] inline void publish_tiny(Channel& channel, ipc::Cell cell, const Buffer& from,
                                                Envelope envelope) {
  channel.publish(cell, fill_tiny(cell, from, envelope));
}

// Whether a message that fits one frame would arrive sooner in several.
bool is_better_split(const Channel& channel, const Buffer& from);

inline bool goes_whole(const Channel& channel, const Buffer& from) {
  return from.size() <= single_frame_limit && !channel.congested() && (from.plain() || !is_better_split(channel, from));
}

// Says whether there was room.
[[gnu::always_inline]] inline bool send_in_one_frame(Channel& channel, const Buffer& from, Envelope envelope) {
  const bool tiny = from.size() <= tiny_limit;
  const ipc::Cell cell = channel.claim(tiny ? 0 : from.size());
  if (!cell) return false;
  observe(Passage::sent, channel, envelope, from.size());
  if (tiny) {
    publish_tiny(channel, cell, from, envelope);
  } else {
    // The slot, which the receiver is polling, is written last.
    channel.fill(cell, from, 0);
    body_of<EagerFrame>(cell).envelope = envelope;
    channel.publish(cell, label_of(FrameKind::whole));
  }
  return true;
}

// Sends a message as one frame, if it is short and there is credit and room.
[[gnu::always_inline]] inline bool send_whole(Channel& channel, const Buffer& from, Envelope envelope) {
  return goes_whole(channel, from) && send_in_one_frame(channel, from, envelope);
}

// The fast path of a standard send, which needs no request. Says whether the message has left.
[[gnu::always_inline]] inline bool send_at_once(Channel& channel, const Buffer& from, Envelope envelope) {
  return channel.backlog.empty() && send_whole(channel, from, envelope);
}

// send_at_once for bytes of the host's, where that is known to need no more than a copy. A tiny run then makes no
// call, and next to no stores: a processor overlaps the misses of only as many messages as its store buffer holds.
template <bool Tiny>
[[gnu::always_inline]] inline bool send_in_ring(Channel& channel, const Buffer& from, Envelope envelope) {
  if (!channel.has_ring() || !channel.backlog.empty() || channel.congested()) return false;
  const ipc::Cell cell = channel.claim_in_ring(Tiny ? 0 : from.size());
  if (!cell) return false;
  if constexpr (Tiny) {
    channel.publish_locally(cell, fill_tiny(cell, from, envelope));
  } else {
    from.pack(0, cell.payload, from.size());
    body_of<EagerFrame>(cell).envelope = envelope;
    channel.publish_locally(cell, label_of(FrameKind::whole));
  }
  return true;
}

// The same for any size up to short_limit.
[[gnu::always_inline]] inline bool pack_in_ring(Channel& channel, const Buffer& from, Envelope envelope) {
  return from.size() <= tiny_limit ? send_in_ring<true>(channel, from, envelope)
                                   : send_in_ring<false>(channel, from, envelope);
}

Request& make_send(Lane& lane, Channel& channel, const Buffer& from, Envelope envelope, SendMode mode);
// Whether the caller is going to wait for the send at once.
enum class Blocking : bool { no, yes };
void start_send(Lane& lane, Request& send, Blocking blocking = Blocking::yes);
// With an error class, the send fails with that where it would have been cancelled.
void cancel_send(Lane& lane, Request& send, int error_class = MPI_SUCCESS);

// Sends what there is room for. Says whether anything left.
bool flush_backlog(Lane& lane, Channel& channel);
// Sends the bytes from send.moved up to send.limit as `data`, as far as there is room. Says whether any left.
bool send_fragments(Channel& channel, Request& send);

// The receiver has matched the send, or has given it back.
void answer(Channel& channel, Request& send);
void on_receipt(Lane& lane, Channel& channel, Request& send);
void on_cancelled(Lane& lane, Channel& channel, Request& send);

}  // namespace weft
