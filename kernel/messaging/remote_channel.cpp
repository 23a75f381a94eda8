#include "kernel/messaging/remote_channel.hpp"

#include <algorithm>
#include <cstring>

#include "ipc/round_up.hpp"
#include "kernel/messaging/device_transfer.hpp"
#include "kernel/messaging/progress.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/transfer.hpp"

namespace weft {
namespace {

using Stage = Request::Stage;

static_assert(single_frame_limit <= link::longest_lone_inline_payload);

// A copy of this much costs as much as an acknowledgement.
constexpr Bytes shortest_streamed = 24 << 10;
// If it is unexpected, a copy of this much costs about what a rendezvous would have, over sockets and over a card.
constexpr Bytes longest_lone_eager = 1 << 20;
static_assert(longest_lone_eager <= PayloadStore::longest);
constexpr Bytes longest_lone_eager_if_quick = 256 << 10;
// So many payloads landing at once keep any network busy.
constexpr int most_receives_ahead = 16;

// 0 for a frame that never goes between nodes.
std::size_t body_size(std::uint8_t label) {
  if (label <= tiny_limit) return sizeof(Envelope) + label;
  switch (static_cast<FrameKind>(label)) {
    case FrameKind::whole: return sizeof(Envelope);
    case FrameKind::first:
    case FrameKind::offer:
    case FrameKind::cancel: return sizeof(OpeningFrame);
    case FrameKind::data: return sizeof(DataFrame);
    case FrameKind::accept: return sizeof(AcceptFrame);
    case FrameKind::receipt:
    case FrameKind::cancelled: return sizeof(ReplyFrame);
    case FrameKind::phase: return sizeof(PhaseFrame);
    case FrameKind::question:
    case FrameKind::standing: return sizeof(StandingFrame);
    default: return 0;
  }
}

// A program that posts receives before it sends will soon wait for both, and so for every acknowledgement and answer.
bool is_exchanging(const Lane& lane) { return !lane.posted.empty(); }

bool is_exact(const Envelope& envelope) { return number(envelope.source) >= 0 && envelope.tag != any_tag; }

bool is_well_formed(const ipc::Cell& cell) {
  const auto& frame = body_of<OpeningFrame>(cell);
  const auto synchronous = static_cast<std::uint8_t>(cell.slot->body[offsetof(OpeningFrame, synchronous)]);
  return is_exact(frame.envelope) && frame.size >= 0 && frame.claim == no_claim && synchronous <= 1 && frame.gap == 0;
}

bool read_data_frame(const link::Record& record, DataFrame& frame) {
  if (record.label != label_of(FrameKind::data) || record.body.size() != sizeof frame) return false;
  std::memcpy(&frame, record.body.data(), sizeof frame);
  return true;
}

// The short piece goes first, in whole pages. After a long one a socket spends tens of microseconds freeing memory,
// which only the last can hide.
Bytes lent_fragment(Bytes moved, Bytes left) {
  return moved == 0 ? round_up((left - 1) % link::longest_payload + 1, claim_unit) : link::longest_payload;
}

// A long message that is packed leaves in two pieces or more, so that its unpacking overlaps. Each is a whole number of
// packets, which hold a little under 64 KiB, but for the last: that takes a short rest along.
Bytes copied_fragment(const Request& send) {
  constexpr Bytes packet = 63 << 10;
  constexpr Bytes most_packets = 4;
  static_assert(most_packets * packet + packet / 2 <= link::longest_packed_payload);
  if (send.limit <= link::longest_copied_payload || send.buffer.layout() == nullptr || send.buffer.on_device()) {
    return link::longest_copied_payload;
  }
  const Bytes piece = std::clamp<Bytes>(send.limit / 2 / packet, 1, most_packets) * packet;
  const Bytes left = send.limit - send.moved;
  return left <= piece + packet / 2 ? left : piece;
}

}  // namespace

RemoteChannel::RemoteChannel(Lane& lane, link::Link& link)
    : lane_(lane), link_(link), channel_(lane.node, lane.node.local_rank(link.peer()), lane.index, *this, mirror_) {}

[[gnu::flatten, gnu::hot]] bool RemoteChannel::send_whole(const Buffer& from, Envelope envelope) noexcept {
  const Bytes size = from.size();
  if (!channel_.backlog.empty() || channel_.congested()) return false;
  std::byte* room = nullptr;
  try {
    room = link_.claim(size);
  } catch (const std::bad_alloc&) {
    return false;
  }
  if (room == nullptr) return false;
  from.pack(0, room, size);
  link_.publish(label_of(FrameKind::whole), std::as_bytes(std::span(&envelope, 1)), size, more_);
  return true;
}

[[gnu::flatten, gnu::hot]] ipc::Cell RemoteChannel::claim(Bytes payload) {
  std::byte* room = link_.claim(payload);
  return room != nullptr ? ipc::Cell{&outgoing_, room, ipc::Heading(0, payload)} : ipc::Cell{};
}

void RemoteChannel::publish(std::uint8_t label, Bytes payload) {
  const bool more = label == label_of(FrameKind::first) && body_of<OpeningFrame>({&outgoing_}).size > payload;
  link_.publish(label, {outgoing_.body, body_size(label)}, payload, more || more_);
}

bool RemoteChannel::lends(const Request& send) {
  // The end of a synchronous send that went eagerly is its receipt, and it cannot wait for two things.
  if (send.flags.mode == SendMode::synchronous && send.peer_handle == Handle::none) return false;
  if (send.buffer.on_device()) return send.limit > 0 && send.lends_device;
  const Bytes longest_copied = send.flags.direct ? shortest_streamed : link::longest_copied_payload;
  return send.buffer.plain() && send.limit > std::min(longest_copied, send.lane->remote->board().longest_copied());
}

bool RemoteChannel::hands_over(const Buffer& buffer) const {
  if (buffer.layout() != nullptr) return false;
  return !buffer.on_device() || (buffer.kind() == MemoryKind::device && link_.takes_device_memory());
}

// As a solver does in each step. A collective's plan also exchanges, but gained by lending in trials.
bool RemoteChannel::rewrites_soon() const { return is_exchanging(lane_) && lane_.operations == 0; }

// A window of them can never be much of a flood. But they land one at a time, and a card is faster with several.
Bytes RemoteChannel::eager_limit() const {
  if (!link_.answers_fast()) {
    const Bytes shares = channel_.transfers < 2 ? 2 : std::max<Bytes>(channel_.transfers + 1, 4);
    return std::clamp(link_.window() / shares, remote_eager_limit, longest_lone_eager);
  }
  if (channel_.transfers > (is_exchanging(lane_) ? 1 : 0)) return remote_eager_limit;
  return std::clamp(link_.window() / 4, remote_eager_limit, longest_lone_eager_if_quick);
}

void RemoteChannel::consider_lending(Request& send, Blocking blocking) {
  const std::uint32_t polls = lane_.polls.load(std::memory_order_relaxed);
  const auto follows_another = [&] { return !is_exchanging(lane_) && std::exchange(long_send_at_, polls) == polls; };
  send.flags.direct = send.size > shortest_streamed &&
                      (link_.would_lend_quietly(send.size) || (blocking == Blocking::no && follows_another()));
}

bool RemoteChannel::send_fragments(Request& send) {
  const Bytes start = send.moved;
  // It keeps to its choice through a swap: a send that has lent a part must wait for that.
  if (start == 0 || start == send.limit) send.lends_device = start == 0 && hands_over(send.buffer);
  while (send.moved < send.limit) {
    const Bytes left = send.limit - send.moved;
    const Bytes length = std::min(left, lends(send) ? lent_fragment(send.moved, left) : copied_fragment(send));
    if (!send_fragment(send, length)) break;
    send.moved += length;
  }
  return send.moved != start;
}

bool RemoteChannel::send_fragment(Request& send, Bytes length) {
  constexpr std::uint8_t label = label_of(FrameKind::data);
  const DataFrame frame{send.moved, length, send.peer_handle};
  const auto body = std::as_bytes(std::span(&frame, 1));
  if (lends(send)) {
    const link::ByteSpan bytes(send.buffer.address() + send.moved, length);
    const bool last = send.moved + length == send.limit;
    return link_.lend(label, body, bytes, last ? &send : nullptr, last && send.moved == 0 && send.buffer.plain());
  }
  const bool bulk = length > link::longest_lone_inline_payload && !link_.would_gather(length);
  std::byte* room = bulk ? link_.claim_bulk(length) : link_.claim(length);
  if (room == nullptr) return false;
  send.buffer.on_device() ? pack_from_device(send, room, length) : send.buffer.pack(send.moved, room, length);
  bulk ? link_.publish_bulk(label, body, length) : link_.publish(label, body, length);
  return true;
}

void RemoteChannel::returned(void* token) {
  lane_.remote->note_news();
  complete_send(lane_, channel_, *static_cast<Request*>(token));
}

std::optional<Standing> RemoteChannel::standing(std::uint32_t survey) {
  if (link_.ended()) return Standing{true, LocalRank::any};
  if (std::exchange(survey_, survey) != survey) {
    standing_.reset();
    lane_.tell(channel_, FrameKind::question, StandingFrame{survey});
  }
  return standing_;
}

bool RemoteChannel::take(const link::Record& record) {
  Envelope envelope{};
  if (record.label != label_of(FrameKind::whole) || record.bulk || record.body.size() != sizeof envelope) {
    return take_other(record);
  }
  std::memcpy(&envelope, record.body.data(), sizeof envelope);
  if (!is_exact(envelope)) return false;
  lane_.remote->note_news();
  take_whole(lane_, channel_, envelope, record.payload, record.payload_size);
  return true;
}

[[gnu::noinline]] bool RemoteChannel::take_other(const link::Record& record) {
  const auto kind = static_cast<FrameKind>(record.label);
  if (kind == FrameKind::data) return take_data(record);
  if (record.bulk || record.body.empty() || record.body.size() != body_size(record.label)) return false;
  ipc::Slot slot;
  ipc::copy(slot.body, record.body.data(), std::ssize(record.body));
  ipc::Cell cell{&slot, const_cast<std::byte*>(record.payload), ipc::Heading(0, record.payload_size)};
  cell.heading.set_label(record.label);
  if (kind >= FrameKind::phase) return take_own(kind, cell);
  if (!makes_sense(cell)) return false;
  lane_.remote->note_news();
  take_frame(lane_, channel_, cell);
  return true;
}

bool RemoteChannel::take_own(FrameKind kind, const ipc::Cell& cell) {
  if (kind == FrameKind::phase) {
    const auto phase = static_cast<Presence::Phase>(body_of<PhaseFrame>(cell).phase);
    if (phase > Presence::Phase::stopped) return false;
    mirror_.phase = phase;
    lane_.remote->note_news();
    return true;
  }
  const Node& node = lane_.node;
  const auto& frame = body_of<StandingFrame>(cell);
  if (kind == FrameKind::question) {
    const Standing own = standing_of(node.own());
    const Rank awaited = own.awaited == LocalRank::any ? any_source : node.rank_of(own.awaited);
    // A sleeper whose messages are still moving will wake without anybody's help.
    const bool moving = lane_.remote->has_news() || !lane_.busy.empty() || channel_.transfers > 0;
    lane_.tell(channel_, FrameKind::standing, StandingFrame{frame.survey, own.idle && !moving, awaited});
  } else if (frame.survey == survey_) {
    const bool named =
        channel_.guest == nullptr && number(frame.awaited) >= 0 && number(frame.awaited) < node.job().size;
    standing_ = {frame.idle != 0, named ? node.local_rank(frame.awaited) : LocalRank::any};
  }
  lane_.remote->note_survey();
  return true;
}

// Whether the protocols could have sent this frame now. They trust every length and handle in one that has passed.
bool RemoteChannel::makes_sense(const ipc::Cell& cell) {
  const std::uint8_t label = cell.heading.label();
  if (is_whole(label)) return is_exact(body_of<EagerFrame>(cell).envelope);
  const auto& opening = body_of<OpeningFrame>(cell);
  switch (static_cast<FrameKind>(label)) {
    case FrameKind::first:
      return is_well_formed(cell) && opening.size <= longest_lone_eager && channel_.arriving == nullptr &&
             (cell.heading.payload() == first_part(opening.size) || cell.heading.payload() == 0);
    case FrameKind::offer: return is_well_formed(cell) && opening.sender != Handle::none;
    case FrameKind::cancel: {
      if (!is_well_formed(cell) || opening.sender == Handle::none) return false;
      const Message* message = lane_.kept.find_sent_by(opening.envelope, channel_, opening.sender);
      return message == nullptr || message->state != Message::State::arriving;
    }
    case FrameKind::accept: {
      const auto& frame = body_of<AcceptFrame>(cell);
      const Request* send = send_named(frame.sender);
      return send != nullptr && send->stage == Stage::offered && frame.length >= 0 && frame.length <= send->size &&
             frame.address == 0 && frame.claim == no_claim;
    }
    default: {
      const Request* send = send_named(body_of<ReplyFrame>(cell).sender);
      if (send == nullptr) return false;
      return send->stage == Stage::offered || (send->stage == Stage::leaving && label == label_of(FrameKind::receipt));
    }
  }
}

const Request* RemoteChannel::send_named(Handle handle) const {
  const Request* send = RequestPool::find_in(lane_, handle);
  if (send == nullptr || send->flags.kind != Request::Kind::send) return nullptr;
  return send->channel == &channel_ && !send->done() ? send : nullptr;
}

// The receive whose next bytes the record has, if it is a `data` frame that makes sense.
Request* RemoteChannel::receive_of(const link::Record& record, DataFrame& frame) const {
  if (!read_data_frame(record, frame)) return nullptr;
  const bool eager = frame.receiver == Handle::none;
  Request* receive = eager ? channel_.arriving : accepted_.front();
  if (receive == nullptr || (!eager && receive->handle != frame.receiver)) return nullptr;
  const Bytes left = (eager ? receive->size : receive->length) - receive->moved;
  return frame.offset == receive->moved && frame.length == record.payload_size && frame.length <= left ? receive
                                                                                                       : nullptr;
}

std::byte* RemoteChannel::place(const link::Record& record) {
  DataFrame frame{};
  const Request* receive = receive_of(record, frame);
  if (receive == nullptr || !hands_over(receive->buffer)) return nullptr;
  return frame.offset + frame.length <= receive->buffer.size() ? receive->buffer.address() + frame.offset : nullptr;
}

std::byte* RemoteChannel::place_ahead(const link::Record& record) {
  DataFrame frame{};
  if (!read_data_frame(record, frame)) return nullptr;
  const Request* receive = accepted_.front();
  for (int passed = 0; receive != nullptr && receive->handle != frame.receiver; ++passed) {
    receive = passed < most_receives_ahead ? accepted_.after(*receive) : nullptr;
  }
  if (receive == nullptr || !hands_over(receive->buffer) || frame.offset < receive->moved) return nullptr;
  const Bytes end = std::min(receive->length, receive->buffer.size());
  return frame.offset <= end - record.payload_size ? receive->buffer.address() + frame.offset : nullptr;
}

bool RemoteChannel::take_data(const link::Record& record) {
  DataFrame frame{};
  Request* receive = receive_of(record, frame);
  if (receive == nullptr) return false;
  if (frame.receiver != Handle::none && frame.offset + frame.length == receive->length) accepted_.pop();
  lane_.remote->note_news();
  on_data(lane_, channel_, frame, record.payload);
  return true;
}

}  // namespace weft
