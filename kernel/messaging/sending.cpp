#include "kernel/messaging/sending.hpp"

#include <algorithm>

#include "kernel/checking/type_print.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/messaging/device_transfer.hpp"
#include "kernel/messaging/remote_channel.hpp"
#include "kernel/messaging/transfer.hpp"

namespace weft {
namespace {

using Stage = Request::Stage;

// The three frames of an offer take about as long as a copy of this much.
constexpr Bytes shortest_offer_to_self = 12 << 10;
// Between nodes, copying more in pieces costs more than an offer's round trip.
constexpr Bytes longest_copied_synchronously = 128 << 10;

// Nobody reads a buffer with a layout by its address.
std::uint64_t address_or_print(const Buffer& from) {
  if (from.plain()) return reinterpret_cast<std::uint64_t>(from.address());
  if (from.on_device()) return offered_from_device;
  return settings().check ? TypePrint(from, from.size()).word() : 0;
}

OpeningFrame opening_of(const Request& send, bool wants_reply, Bytes gap = 0) {
  return {send.envelope,
          send.size,
          address_or_print(send.buffer),
          wants_reply ? send.handle : Handle::none,
          send.claim,
          send.flags.mode == SendMode::synchronous,
          static_cast<std::uint8_t>(gap)};
}

// Whether the bytes are on a device, and the transport takes them from there.
bool leaves_from_device(const Channel& channel, const Buffer& from) {
  return from.on_device() && channel.remote() != nullptr && channel.remote()->hands_over(from);
}

// An offer to this very process is copied once, and frames twice. But a sender that waits for it needs a receive.
bool is_better_offered_to_self(const Lane& lane, const Request& send, Blocking blocking) {
  return send.size >= shortest_offer_to_self && send.channel->peer() == lane.node.self() && send.buffer.plain() &&
         (blocking == Blocking::no || !lane.posted.empty());
}

// Within a node, only an offer goes from device to device. Beyond it, an eager synchronous send cannot lend its buffer.
bool is_better_offered(const Channel& channel, const Request& send) {
  if (channel.remote() == nullptr) return send.buffer.on_device() ? send.size > single_frame_limit : send.flags.direct;
  if (send.flags.mode != SendMode::synchronous) return false;
  return send.buffer.plain() ? send.size > longest_copied_synchronously : leaves_from_device(channel, send.buffer);
}

void ask_back(Lane& lane, Channel& channel, Request& send) {
  channel.untold = true;
  lane.cancelling.push(send);
  lane.tell(channel, FrameKind::cancel, opening_of(send, true));
}

void await_answer(Lane& lane, Channel& channel, Request& send) {
  send.stage = Stage::offered;
  ++channel.unanswered;
  channel.untold = true;
  if (send.flags.cancelling) ask_back(lane, channel, send);
}

bool send_offer(Lane& lane, Channel& channel, Request& send) {
  ipc::Cell cell = channel.claim(0);
  if (!cell) return false;
  if (channel.remote() == nullptr && (send.size > channel.eager_limit() || send.flags.direct)) take_claim(lane, send);
  // Only this side can move it.
  if (send.claim == no_claim) lane.watch();
  body_of<OpeningFrame>(cell) = opening_of(send, true);
  observe(Passage::sent, channel, send.envelope, send.size);
  channel.publish(cell, label_of(FrameKind::offer));
  if (observed()) add_to(Counter::offers_sent);
  return true;
}

bool send_first(Channel& channel, Request& send) {
  const Bytes length =
      leaves_from_device(channel, send.buffer) ? 0 : std::min(send.size, channel.fragment_size(send.buffer));
  const ipc::Cell cell = channel.claim_filled(send.buffer, 0, length);
  if (!cell) return false;
  const Bytes gap = cell.heading.payload() - length;
  body_of<OpeningFrame>(cell) = opening_of(send, send.flags.mode == SendMode::synchronous, gap);
  observe(Passage::sent, channel, send.envelope, send.size);
  channel.publish(cell, label_of(FrameKind::first));
  send.stage = Stage::leaving;
  send.moved = length;
  send.limit = send.size;
  send.peer_handle = Handle::none;
  return true;
}

// Advances the send that is next in its channel's order. If all of it has left, `leave` runs before it goes on.
template <class Leave>
Progress emit(Lane& lane, Channel& channel, Request& send, Leave leave) {
  const bool began = send.stage == Stage::queued;
  if (began) {
    if (send.flags.mode == SendMode::standard && send_whole(channel, send.buffer, send.envelope)) {
      leave();
      lane.complete(send);
      return Progress::done;
    }
    // A cancel that is still to be told must not meet the next start of its persistent send.
    if (channel.has_notes()) return Progress::none;
    if (send.size > channel.eager_limit() || channel.congested() || is_better_offered(channel, send)) {
      if (!send_offer(lane, channel, send)) return Progress::none;
      leave();
      await_answer(lane, channel, send);
      return Progress::done;
    }
    if (!send_first(channel, send)) return Progress::none;
  }
  const bool went_on = send_fragments(channel, send);
  if (send.moved < send.limit) return began || went_on ? Progress::some : Progress::none;
  leave();
  if (send.flags.mode == SendMode::synchronous && send.stage != Stage::matched) {
    await_answer(lane, channel, send);
  } else if (channel.remote() != nullptr && RemoteChannel::lends(send)) {
    send.stage = Stage::waiting;
    ++channel.transfers;
  } else {
    lane.complete(send);
  }
  return Progress::done;
}

}  // namespace

bool is_better_split(const Channel& channel, const Buffer& from) {
  return leaves_from_device(channel, from) || settings().check;
}

Request& make_send(Lane& lane, Channel& channel, const Buffer& from, Envelope envelope, SendMode mode) {
  Request& send = lane.requests.take(lane, Request::Kind::send);
  send.flags.mode = mode;
  send.envelope = envelope;
  send.use(from);
  send.size = from.size();
  send.channel = &channel;
  return send;
}

void start_send(Lane& lane, Request& send, Blocking blocking) {
  Channel& channel = *send.channel;
  send.stage = Stage::queued;
  send.claim = no_claim;
  if (channel.lost) [[unlikely]] {
    return lane.fail(send, MPIX_ERR_PROC_FAILED);
  }
  if (channel.remote() != nullptr) {
    channel.remote()->consider_lending(send, blocking);
  } else {
    send.flags.direct = is_better_offered_to_self(lane, send, blocking);
  }
  if (channel.backlog.empty() && emit(lane, channel, send, [] {}) == Progress::done) return;
  channel.backlog.push(send);
  lane.schedule(channel);
}

bool flush_backlog(Lane& lane, Channel& channel) {
  bool moved = false;
  while (Request* send = channel.backlog.front()) {
    const Progress progress = emit(lane, channel, *send, [&] { channel.backlog.remove(*send); });
    moved |= progress != Progress::none;
    if (progress != Progress::done) break;
  }
  return moved;
}

bool send_fragments(Channel& channel, Request& send) {
  if (RemoteChannel* remote = channel.remote()) return remote->send_fragments(send);
  const Bytes start = send.moved;
  while (send.moved < send.limit) {
    const Bytes length = std::min(send.limit - send.moved, channel.fragment_size(send.buffer));
    const bool on_device = send.buffer.on_device();
    const ipc::Cell cell = on_device ? channel.claim(length) : channel.claim_filled(send.buffer, send.moved, length);
    if (!cell) break;
    if (on_device) pack_from_device(send, cell.payload, length);
    body_of<DataFrame>(cell) = {send.moved, length, send.peer_handle};
    channel.publish(cell, label_of(FrameKind::data));
    send.moved += length;
    // A transfer takes turns with what comes in. An eager send tries to finish in its own call.
    if (send.stage == Stage::moving) break;
  }
  return send.moved != start;
}

void cancel_send(Lane& lane, Request& send, int error_class) {
  Channel& channel = *send.channel;
  send.error = error_class;
  if (send.stage == Stage::queued) {
    channel.backlog.remove(send);
    lane.call_off(send, error_class);
  } else if (!std::exchange(send.flags.cancelling, true) && send.stage == Stage::offered) {
    ask_back(lane, channel, send);
  }
}

void answer(Channel& channel, Request& send) {
  if (send.flags.cancelling) send.lane->cancelling.remove(send);
  send.stage = Stage::waiting;
  --channel.unanswered;
}

void on_receipt(Lane& lane, Channel& channel, Request& send) {
  if (send.stage == Stage::leaving) {
    // Matched before its last fragment has left: from here on it is like any eager send.
    send.stage = Stage::matched;
    return;
  }
  answer(channel, send);
  lane.complete(send);
}

void on_cancelled(Lane& lane, Channel& channel, Request& send) {
  answer(channel, send);
  if (send.claim != no_claim) free_claim(lane, send.claim);
  lane.call_off(send, send.error);
}

}  // namespace weft
