#include "kernel/messaging/transfer.hpp"

#include <algorithm>

#include "ipc/string_move.hpp"
#include "kernel/checking/messages.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/messaging/device_transfer.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/remote_channel.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/working_set.hpp"

namespace weft {
namespace {

using Stage = Request::Stage;

// A direct copy has the fixed cost of copying about 20 KiB, so each side takes its half at once, up to this much.
constexpr Bytes longest_direct_copy = 1 << 20;
// What the sender takes at once to push through frames: little enough for the receiver to take over the rest.
constexpr Bytes longest_framed_part = 64 << 10;
// How long a receiver that asked for frames waits for the next before it copies for itself.
constexpr ipc::Nanoseconds patience = 25 * ipc::microsecond;
// Frames gain about as much on this many as it costs to touch the pages of a ring and its trays for the first time.
constexpr Bytes ringfuls_to_earn_frames = 16;

struct Part {
  Bytes offset;
  Bytes length;
};

std::uint32_t units(Bytes length) { return (length + claim_unit - 1) / claim_unit; }

Bytes direct_part(Bytes length) { return std::min((length + 1) / 2, longest_direct_copy); }

Bytes framed_part(Bytes fragment) { return longest_framed_part / fragment * fragment; }

enum class End { front, back };

// Takes up to `wanted` bytes from one end of what is unclaimed of a message of `length`.
Part take_part(ClaimWord& word, End end, Bytes wanted, Bytes length) {
  Unclaimed seen = word.unclaimed.load();
  while (true) {
    const std::uint32_t count = std::min(units(wanted), seen.back - seen.front);
    if (count == 0) return {0, 0};
    const std::uint32_t first = end == End::front ? seen.front : seen.back - count;
    const Unclaimed left = end == End::front ? Unclaimed{first + count, seen.back} : Unclaimed{seen.front, first};
    if (word.unclaimed.compare_exchange_weak(seen, left)) {
      return {first * claim_unit, std::min(count * claim_unit, length - first * claim_unit)};
    }
  }
}

// Only the receiver moves the back, so it can undo its latest claim.
void return_part(ClaimWord& word, const Part& part) {
  Unclaimed seen = word.unclaimed.load();
  while (!word.unclaimed.compare_exchange_weak(seen, {seen.front, seen.back + units(part.length)})) {
  }
}

bool can_copy_directly(const Channel& channel, const Request& receive) {
  return receive.claim != no_claim && receive.buffer.plain() && !channel.memory.denied();
}

// Direct copies win on data that lies cold or clean, and frames on data fresh in the sender's cache. Only a trial
// tells.
bool goes_directly(const Lane& lane, Channel& channel, Request& receive) {
  if (channel.peer() == lane.node.self()) return true;
  if (receive.length < settings().direct_copy_threshold) return false;
  channel.offered_bytes += receive.length;
  const bool cold = channel.offered_bytes < ringfuls_to_earn_frames * lane.node.ring_capacity();
  if (cold && !channel.reads_whole_ring()) return true;
  // Timing means nothing on a shared core. A direct copy takes the fewest turns, but two string moves take less work,
  // and a roomy ring few turns.
  if (lane.node.crowded()) return !ipc::string_move_is_best() || lane.node.ring_capacity() < ipc::Ring::most_capacity;
  const ipc::Chooser::Choice choice = channel.directness[receive.length].next();
  if (choice.timed) receive.timed_since = ipc::now();
  return choice.other;
}

void record_time(Channel& channel, const Request& receive) {
  const ipc::Nanoseconds now = ipc::now();
  const ipc::Nanoseconds before = std::exchange(channel.arrived_at, now);
  if (receive.timed_since == 0) return;
  // Messages of one channel move one after the other, so each is charged only the time since the one before.
  const ipc::Chooser::Use use{receive.length, now - std::max(receive.timed_since, before), now - before};
  // A program may rotate among buffers, each of which a direct copy finds in the other core's cache at first.
  channel.directness[receive.length].record({receive.flags.direct, true}, use, receive.flags.direct ? 4 : 16);
}

void leave_queue(Queue<Request>& queue, Request& request) {
  if (std::exchange(request.stage, Stage::waiting) == Stage::moving) queue.remove(request);
}

void count(Lane& lane, Channel& channel, Request& receive, Bytes length) {
  receive.moved += length;
  if (receive.moved < receive.length) return;
  record_time(channel, receive);
  leave_queue(channel.pulls, receive);
  --channel.transfers;
  if (receive.claim != no_claim) lane.tell(channel, FrameKind::finished, FinishedFrame{receive.claim});
  complete_receive(lane, receive);
}

// Takes on the next part of a send, and writes it directly if the receiver asked for that.
bool take_on(Lane& lane, Channel& channel, Request& send) {
  if (send.claim == no_claim) return false;
  const bool direct = send.peer_address != 0 && !channel.memory.denied();
  const Part part =
      take_part(lane.node.claim(lane.node.self(), lane.index, send.claim), End::front,
                direct ? direct_part(send.length) : framed_part(channel.fragment_size(send.buffer)), send.length);
  if (part.length == 0) return false;
  send.limit = part.offset + part.length;
  if (direct &&
      channel.memory.write(send.peer_address + part.offset, send.buffer.address() + part.offset, part.length)) {
    send.moved = send.limit;
    lane.tell(channel, FrameKind::written, DataFrame{part.offset, part.length, send.peer_handle});
  }
  return true;
}

}  // namespace

void take_claim(Lane& lane, Request& send) {
  if (!settings().cross_process_copy || !send.buffer.plain()) return;
  if (lane.free_claims.empty()) {
    if (lane.claim_holders.size() == Node::claim_count) return;
    lane.free_claims.push_back(static_cast<ClaimIndex>(lane.claim_holders.size()));
    lane.claim_holders.push_back(nullptr);
    lane.claim_readers.push_back(nullptr);
  }
  send.claim = lane.free_claims.back();
  lane.free_claims.pop_back();
  lane.claim_holders[send.claim] = &send;
  lane.claim_readers[send.claim] = send.channel;
}

void free_claim(Lane& lane, ClaimIndex claim) {
  lane.claim_readers[claim] = nullptr;
  lane.free_claims.push_back(claim);
}

void free_claims_of(Lane& lane, const Channel& channel) {
  for (std::size_t claim = 0; claim < lane.claim_readers.size(); ++claim) {
    if (lane.claim_readers[claim] != &channel) continue;
    lane.claim_holders[claim] = nullptr;
    free_claim(lane, static_cast<ClaimIndex>(claim));
  }
}

void send_accept(Lane& lane, Channel& channel, const Request& receive) {
  const auto address = receive.flags.direct ? reinterpret_cast<std::uint64_t>(receive.buffer.address()) : 0;
  lane.tell(channel, FrameKind::accept,
            AcceptFrame{receive.length, address, receive.peer_handle, receive.handle, receive.claim});
}

void accept_offer(Lane& lane, Channel& channel, const OpeningFrame& offer, Request& receive) {
  receive.envelope = offer.envelope;
  if (channel.lost) [[unlikely]] {
    return fail_receive(lane, receive);
  }
  if (settings().check) check_opening(offer, receive);
  receive.channel = &channel;
  receive.size = offer.size;
  receive.length = std::min(offer.size, receive.buffer.size());
  receive.moved = 0;
  receive.peer_handle = offer.sender;
  receive.peer_address = offer.address;
  receive.claim = offer.claim;
  receive.stage = Stage::waiting;
  working_set::note(receive.buffer, receive.length);
  const bool pulls = can_copy_directly(channel, receive) && settings().cross_process_copy;
  receive.timed_since = 0;
  receive.flags.direct = pulls && goes_directly(lane, channel, receive);
  if (offer.address == offered_from_device && accept_on_device(lane, channel, receive)) return;
  if (receive.claim != no_claim) {
    channel.peer_claim(receive.claim).unclaimed.store({0, units(receive.length)}, std::memory_order_relaxed);
  }
  send_accept(lane, channel, receive);
  ++channel.transfers;
  if (channel.remote() != nullptr && receive.length > 0) channel.remote()->expect(receive);
  // On a shared core the next frame is always long in coming, and a sender that computes has its service thread woken.
  if (pulls && (receive.flags.direct || !lane.node.crowded())) {
    if (channel.pulls.empty()) channel.starved_since = 0;
    receive.stage = Stage::moving;
    channel.pulls.push(receive);
    lane.schedule(channel);
  }
  count(lane, channel, receive, 0);
}

void count_pushed(Lane& lane, Channel& channel, Request& receive, Bytes length) {
  channel.starved_since = 0;
  count(lane, channel, receive, length);
}

bool pull(Lane& lane, Channel& channel) {
  Request& receive = *channel.pulls.front();
  if (receive.buffer.on_device()) return give_room(lane, channel);
  if (!receive.flags.direct) {
    const ipc::Nanoseconds now = ipc::now();
    if (channel.starved_since == 0) channel.starved_since = now;
    if (now - channel.starved_since < patience) return false;
  }
  ClaimWord& word = channel.peer_claim(receive.claim);
  const Bytes wanted = receive.flags.direct ? direct_part(receive.length) : longest_framed_part;
  const Part part = channel.memory.denied() ? Part{} : take_part(word, End::back, wanted, receive.length);
  if (part.length == 0) {
    leave_queue(channel.pulls, receive);
  } else if (channel.memory.read(receive.buffer.address() + part.offset, receive.peer_address + part.offset,
                                 part.length)) {
    count(lane, channel, receive, part.length);
  } else {
    // The sender may have stopped, having found nothing left to take: ask it again.
    return_part(word, part);
    leave_queue(channel.pulls, receive);
    receive.flags.direct = false;
    send_accept(lane, channel, receive);
  }
  return true;
}

void on_accept(Lane& lane, Channel& channel, const AcceptFrame& frame) {
  // A repeated accept can come after the send is done.
  Request* send = frame.claim == no_claim ? &RequestPool::at(frame.sender) : lane.claim_holders[frame.claim];
  if (send == nullptr) return;
  if (send->stage == Stage::offered) begin_moving(channel, *send, frame.length, frame.receiver);
  send->peer_address = frame.address;
  push_on(lane, channel, *send);
}

void begin_moving(Channel& channel, Request& send, Bytes length, Handle receiver) {
  answer(channel, send);
  ++channel.transfers;
  working_set::note(send.buffer, length);
  send.length = length;
  send.peer_handle = receiver;
  send.moved = 0;
  send.limit = send.claim == no_claim ? length : 0;
}

void push_on(Lane& lane, Channel& channel, Request& send) {
  if (std::exchange(send.stage, Stage::moving) != Stage::moving) channel.pushes.push(send);
  lane.schedule(channel);
}

void complete_send(Lane& lane, Channel& channel, Request& send) {
  leave_queue(channel.pushes, send);
  --channel.transfers;
  // The word stays taken until the receiver has finished with it.
  if (send.claim != no_claim) lane.claim_holders[send.claim] = nullptr;
  lane.complete(send);
}

void on_finished(Lane& lane, Channel& channel, ClaimIndex claim) {
  if (Request* send = lane.claim_holders[claim]) complete_send(lane, channel, *send);
  free_claim(lane, claim);
}

bool push(Lane& lane, Channel& channel) {
  Request& send = *channel.pushes.front();
  if (send.moved == send.limit && send.moved < send.length && !take_on(lane, channel, send)) {
    // The receiver has the rest, and says when it has finished.
    leave_queue(channel.pushes, send);
    return true;
  }
  if (send.moved < send.limit && !send_fragments(channel, send)) return false;
  if (send.moved < send.length) return true;
  if (channel.remote() != nullptr && RemoteChannel::lends(send)) {
    leave_queue(channel.pushes, send);
  } else {
    complete_send(lane, channel, send);
  }
  return true;
}

}  // namespace weft
