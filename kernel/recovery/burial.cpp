#include "kernel/recovery/burial.hpp"

#include <optional>

#include "kernel/guest/guest_lane.hpp"
#include "kernel/messaging/device_transfer.hpp"
#include "kernel/messaging/progress.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/transfer.hpp"

namespace weft {
namespace {

// How it signs the slots of this process's inboxes, if it shares memory with it.
std::optional<std::uint32_t> signature_in(Lane& lane, ProcessName peer) {
  if (const LocalRank rank = lane.node.local_rank(peer); lane.node.holds(rank)) return static_cast<std::uint32_t>(rank);
  const Guest* const guest = guest_named(lane, peer);
  return guest != nullptr && guest->near() ? std::optional(signature_of(guest->pid)) : std::nullopt;
}

std::vector<Request*> requests_on(Lane& lane, const Channel& channel) {
  std::vector<Request*> found;
  lane.requests.for_each([&](Request& request) {
    const bool sends = request.flags.kind == Request::Kind::send;
    const bool is_matched = request.flags.kind == Request::Kind::receive && request.stage != Request::Stage::posted;
    if ((sends || is_matched) && !request.done() && request.channel == &channel) found.push_back(&request);
  });
  return found;
}

void fail_requests(Lane& lane, Channel& channel) {
  for (const Request* request : requests_on(lane, channel)) drop_device_work(*request);
  if (RemoteChannel* const remote = channel.remote()) {
    // The link lets go of their buffers as it ends, which completes the sends that had lent theirs.
    for (Request* request : requests_on(lane, channel)) request->set_failed(MPIX_ERR_PROC_FAILED);
    lane.remote->board().end(remote->link().peer());
  }
  channel.backlog = channel.pushes = channel.pulls = {};
  channel.arriving = nullptr;
  for (Request* request : requests_on(lane, channel)) {
    if (request->flags.kind == Request::Kind::receive) {
      fail_receive(lane, *request);
      continue;
    }
    if (request->stage == Request::Stage::offered) answer(channel, *request);
    lane.fail(*request, MPIX_ERR_PROC_FAILED);
  }
  free_claims_of(lane, channel);
  drop_messages_if(lane, [&](const Message& message) {
    return message.channel == &channel && message.state == Message::State::offered;
  });
}

}  // namespace

Guest* guest_named(Lane& lane, ProcessName name) { return lane.guests ? lane.guests->find(name).guest : nullptr; }

Channel* existing_channel(Lane& lane, ProcessName peer) {
  if (peer.job != lane.node.job().self.job) return lane.guests ? lane.guests->find(peer).channel : nullptr;
  const LocalRank rank = lane.node.local_rank(peer);
  if (lane.node.holds(rank) || !lane.remote) return lane.find_channel(rank);
  const auto found = lane.remote->channels().find(rank);
  return found != lane.remote->channels().end() ? &found->second.channel() : nullptr;
}

void hear_last_words(Lane& lane, ProcessName peer) {
  if ((lane.own.lanes & lane.topic) == 0 || lane.own.phase == Presence::Phase::stopped) return;
  const Channel* channel = nullptr;
  do {
    progress(lane, Driver::service);
    channel = existing_channel(lane, peer);
  } while (channel != nullptr && channel->reads_ring() && channel->peek());
}

void bury(Lane& lane, ProcessName peer) {
  // A slot that it had claimed and not filled would hold up all other writers. No lane acts on a local `phase`.
  const std::optional<std::uint32_t> signature = signature_in(lane, peer);
  if (signature && (lane.own.lanes & lane.topic) != 0) lane.inbox.disown(*signature, label_of(FrameKind::phase));
  if (Guest* const guest = guest_named(lane, peer)) guest->depart(Presence::Phase::active, "it has failed");
  Channel* const channel = existing_channel(lane, peer);
  if (channel == nullptr) return;
  channel->lose();
  abandon_ring(lane, *channel);
  fail_requests(lane, *channel);
}

}  // namespace weft
