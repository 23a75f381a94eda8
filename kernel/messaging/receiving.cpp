#include "kernel/messaging/receiving.hpp"

#include <new>
#include <vector>

#include "ipc/uncached_copy.hpp"
#include "kernel/checking/messages.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/hook/messages.hpp"
#include "kernel/messaging/device_transfer.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/transfer.hpp"
#include "kernel/messaging/working_set.hpp"
#include "kernel/tool/observation.hpp"

namespace weft {
namespace {

using State = Message::State;

// No other MPI completes a longer send before its match, so no program leans on that.
constexpr Bytes absorbing_limit = 256 << 10;
static_assert(std::max(absorbing_limit, Bytes{ipc::Ring::most_capacity}) <= PayloadStore::longest);
// The search for offers goes through every message, so it gets only one such share of the time.
constexpr int absorbing_shares = 10;
constexpr Bytes allocation_overhead = 16;

Bytes cost_of(Bytes size) {
  return Bytes{sizeof(Message)} + (size > Bytes{sizeof Message::bytes} ? size + allocation_overhead : 0);
}

bool absorbable(const Message& message) {
  return message.state == State::offered && !message.synchronous && message.size <= absorbing_limit;
}

// Its receive will come by itself, and can take it without a detour through the host.
bool is_better_left(const Message& offered) {
  const Context context = offered.envelope.context;
  return offered.address == offered_from_device && collective_twin(context) == context;
}

[[gnu::always_inline]] inline Message& keep(Lane& lane, Channel& channel, Envelope envelope, Bytes size,
                                            Handle sender) {
  auto* message = static_cast<Message*>(lane.messages.malloc());
  if (message == nullptr) throw std::bad_alloc();
  message->envelope = envelope;
  message->channel = &channel;
  message->size = size;
  message->sender = sender;
  lane.kept.keep(*message);
  return *message;
}

// A receive of the kernel's own, which takes the message into the heap.
Request& make_filler(Lane& lane, Message& message) {
  Request& filler = make_receive(lane, Buffer(lane.payloads.take(message.size), message.size));
  filler.message = &message;
  message.filler = &filler;
  message.state = State::arriving;
  lane.credit.charge(cost_of(message.size));
  return filler;
}

// Lets go of the filler of a message that has arrived in full.
void settle(Lane& lane, Message& message) {
  Request& filler = *message.filler;
  message.state = State::stored;
  message.payload = filler.buffer.address();
  lane.release(filler);
}

void drop(Lane& lane, Message& message) {
  if (message.state == State::stored) {
    lane.payloads.give_back(message.payload, message.size);
    if (settings().check) forget_print(message);
  }
  if (message.state != State::offered) lane.credit.refund(cost_of(message.size));
  lane.messages.free(&message);
}

OpeningFrame offer_of(const Message& message) {
  return {message.envelope, message.size, message.address, message.sender, message.claim, message.synchronous};
}

void send_receipt(Lane& lane, Channel& channel, Handle sender) {
  if (sender != Handle::none) [[unlikely]] {
    lane.tell(channel, FrameKind::receipt, ReplyFrame{sender});
  }
}

void store(Request& receive, Bytes offset, const std::byte* payload, Bytes length) {
  if (receive.buffer.on_device()) return store_on_device(receive, offset, payload, length);
  const Bytes fitting = std::min(length, receive.buffer.size() - offset);
  if (payload == nullptr || fitting <= 0) return;
  if (receive.size >= working_set::shortest && receive.buffer.plain() && working_set::outgrows_caches()) {
    return ipc::copy_past_caches(receive.buffer.address() + offset, payload, fitting);
  }
  receive.buffer.unpack(offset, payload, fitting);
}

// Counts bytes of the eager message that is coming in on the channel.
void count_eager(Lane& lane, Channel& channel, Bytes length) {
  Request& receive = *channel.arriving;
  receive.moved += length;
  if (receive.moved < receive.size) return;
  channel.arriving = nullptr;
  complete_receive(lane, receive);
}

}  // namespace

void complete_receive(Lane& lane, Request& receive) {
  if (receive.message != nullptr && receive.parent == nullptr) return settle(lane, *receive.message);
  lane.complete(receive);
}

void take_message(Lane& lane, Message& message) {
  lane.kept.remove(message);
  if (absorbable(message)) --lane.offers;
}

void hand_over(Lane& lane, Message& message, Request& receive) {
  if (lane.remote) lane.remote->board().note_receiving();
  if (message.state == State::offered) {
    accept_offer(lane, *message.channel, offer_of(message), receive);
    return drop(lane, message);
  }
  send_receipt(lane, *message.channel, std::exchange(message.sender, Handle::none));
  if (message.state == State::arriving) {
    if (!message.filler->done()) {
      receive.stage = Request::Stage::waiting;
      receive.channel = nullptr;
      message.filler->parent = &receive;
      return;
    }
    settle(lane, message);
  }
  if (message.state == State::stored && settings().check) check_kept(message, receive);
  deliver(lane, receive, message.envelope, message.state == State::tiny ? message.bytes : message.payload,
          message.size);
  drop(lane, message);
}

void receive_tiny(Lane& lane, Message& message, Request& receive) noexcept {
  lane.kept.remove(message);
  if (lane.remote) lane.remote->board().note_receiving();
  const Bytes size = std::min<Bytes>(message.size, sizeof message.bytes);  // tells the compiler what it always is
  deliver(lane, receive, message.envelope, message.bytes, size);
  lane.credit.refund(cost_of(size));
  lane.messages.free(&message);
}

void match_or_post(Lane& lane, Request& receive, Envelope pattern) {
  Message* message = lane.kept.find(pattern);
  if (message == nullptr) return post(lane, receive, pattern);
  receive.envelope = pattern;
  take_message(lane, *message);
  if (observed()) follow_match(*message, receive);
  hand_over(lane, *message, receive);
}

void cancel_receive(Lane& lane, Request& receive, int error_class) {
  if (receive.stage != Request::Stage::posted) return;
  lane.posted.withdraw(receive);
  lane.call_off(receive, error_class);
}

void fail_receive(Lane& lane, Request& receive) {
  Message* const message = receive.message;
  if (message == nullptr) return lane.fail(receive, MPIX_ERR_PROC_FAILED);
  // A message that it was filling becomes an offer, which fails the receive that accepts it.
  Request* const matched = std::exchange(receive.parent, nullptr);
  settle(lane, *message);
  lane.payloads.give_back(message->payload, message->size);
  lane.credit.refund(cost_of(message->size));
  message->state = State::offered;
  message->synchronous = true;
  if (matched != nullptr) hand_over(lane, *message, *matched);
}

void keep_whole(Lane& lane, Channel& channel, Envelope envelope, const std::byte* bytes, Bytes size) {
  const bool tiny = size <= Bytes{sizeof Message::bytes};
  std::byte* heap = tiny ? nullptr : lane.payloads.take(size);
  Message& message = keep(lane, channel, envelope, size, Handle::none);
  message.state = tiny ? State::tiny : State::stored;
  message.payload = heap;
  ipc::copy(tiny ? message.bytes : heap, bytes, size);
  lane.credit.charge(cost_of(size));
}

void on_first(Lane& lane, Channel& channel, ipc::Cell cell, Request* receive) {
  const auto& frame = body_of<OpeningFrame>(cell);
  if (receive != nullptr) {
    send_receipt(lane, channel, frame.sender);
  } else {
    receive = &make_filler(lane, keep(lane, channel, frame.envelope, frame.size, frame.sender));
  }
  if (settings().check) check_opening(frame, *receive);
  receive->stage = Request::Stage::waiting;
  receive->envelope = frame.envelope;
  receive->size = frame.size;
  receive->moved = 0;
  receive->channel = &channel;
  channel.arriving = receive;
  const Bytes length = cell.heading.payload() - frame.gap;
  store(*receive, 0, cell.payload + frame.gap, length);
  count_eager(lane, channel, length);
}

void on_offer(Lane& lane, Channel& channel, const OpeningFrame& frame, Request* receive) {
  if (receive != nullptr) return accept_offer(lane, channel, frame, *receive);
  Message& message = keep(lane, channel, frame.envelope, frame.size, frame.sender);
  message.state = State::offered;
  message.address = frame.address;
  message.claim = frame.claim;
  message.synchronous = frame.synchronous;
  if (absorbable(message)) ++lane.offers;
}

void on_data(Lane& lane, Channel& channel, const DataFrame& frame, const std::byte* payload) {
  const bool eager = frame.receiver == Handle::none;
  Request& receive = eager ? *channel.arriving : RequestPool::at(frame.receiver);
  store(receive, frame.offset, payload, frame.length);
  if (eager) {
    count_eager(lane, channel, frame.length);
  } else {
    count_pushed(lane, channel, receive, frame.length);
  }
}

void on_cancel(Lane& lane, Channel& channel, const OpeningFrame& frame) {
  // The request comes after all of the message, so a message that is found is not still arriving.
  Message* message = lane.kept.find_sent_by(frame.envelope, channel, frame.sender);
  if (message == nullptr) return;
  if (observed()) follow_withdrawal(*message);
  take_message(lane, *message);
  drop(lane, *message);
  lane.tell(channel, FrameKind::cancelled, ReplyFrame{frame.sender});
}

void drop_messages_from(Lane& lane, const Channel& channel) {
  drop_messages_if(lane, [&](const Message& message) { return message.channel == &channel; });
}

void drop_messages_if(Lane& lane, const std::function<bool(const Message&)>& is_useless) {
  std::vector<Message*> messages;
  lane.kept.for_each([&](Message& message) {
    if (is_useless(message)) messages.push_back(&message);
  });
  for (Message* message : messages) {
    if (observed()) follow_withdrawal(*message);
    take_message(lane, *message);
    if (message->state == State::arriving) settle(lane, *message);
    drop(lane, *message);
  }
}

bool absorb_offers(Lane& lane, Absorb how_many) {
  const ipc::Nanoseconds start = ipc::now();
  if (how_many == Absorb::within_credit && start < lane.absorb_after) return false;
  bool absorbed = how_many == Absorb::all;
  lane.kept.for_each([&](Message& message) {
    if (!absorbable(message)) return;
    if (how_many == Absorb::within_credit && (lane.own.congested || is_better_left(message))) return;
    absorbed = true;
    --lane.offers;
    const OpeningFrame offer = offer_of(message);
    message.sender = Handle::none;
    accept_offer(lane, *message.channel, offer, make_filler(lane, message));
  });
  if (how_many == Absorb::all) lane.credit.extend();
  lane.absorb_after = start + absorbing_shares * (ipc::now() - start);
  return absorbed;
}

}  // namespace weft
