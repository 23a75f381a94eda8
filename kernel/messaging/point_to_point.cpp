#include "kernel/messaging/point_to_point.hpp"

#include <algorithm>

#include "kernel/hook/messages.hpp"
#include "kernel/messaging/remote_channel.hpp"
#include "kernel/messaging/straight_receive.hpp"

namespace weft {
namespace {

// A few microseconds, in which a receiver that is reading makes room. Queuing would slow every send of the burst.
constexpr int tries_for_room = 150;

// About 2 µs, during which no other channel is served.
constexpr int looks_for_reply = 64;

// The best of a search over streams between near and far cores. Tiny messages and longer ones gain nothing.
constexpr std::size_t largest_batch = 24;
constexpr Bytes longest_batched = 1536;
// So many messages with none the other way are a stream. Should they be far apart, few of them are delayed.
constexpr std::uint32_t shortest_stream = 64;
constexpr std::uint16_t waits_after_vain_batch = 64;
// A batch of longer messages takes longer to write.
constexpr Bytes bytes_per_look = 8;

// For a blocking receive that has caught up with its sender: see smallest_batch.
[[gnu::noinline]] void await_batch(Channel& channel) {
  if (channel.batchless_waits > 0) {
    --channel.batchless_waits;
    return;
  }
  for (int looks = 0; looks < looks_for_reply; ++looks) {
    if (channel.find_batch(smallest_batch)) return;
    ipc::relax();
  }
  channel.batchless_waits = waits_after_vain_batch;
}

}  // namespace

[[gnu::noinline]] Channel& find_route(Endpoint& endpoint, Rank to) {
  if (Channel* far = endpoint.routes.find_far(to)) return *far;
  Lane& lane = endpoint.lane();
  const Group& peers = endpoint.peers();
  Channel& channel = lane.channel(peers.member(to));
  const bool far = channel.remote() != nullptr;
  // A near guest's channel lasts as long as the endpoint, too.
  if (far && channel.guest != nullptr) return channel;
  const int near = peers.guests().empty() ? std::min(peers.size(), lane.node.size()) : peers.size();
  endpoint.routes.remember(to, channel, far, {near, lane.node.job().spans_nodes() ? peers.size() : 0});
  return channel;
}

bool send_short(Endpoint& endpoint, const void* address, Bytes size, Rank to, Tag tag) noexcept {
  if (endpoint.quick_lane().remote && send_far(endpoint, Buffer(address, size), to, tag)) [[unlikely]] {
    return true;
  }
  // The bounds let the compiler drop what other sizes need.
  return size > tiny_limit && size <= short_limit && send_by_route<false>(endpoint, address, size, to, tag);
}

[[gnu::noinline]] bool send_far(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag) noexcept {
  return endpoint.quick_lane().mutex.if_favoured([&]() __attribute__((always_inline)) {
    const Channel* channel = endpoint.routes.find_far(to);
    return channel != nullptr && channel->remote()->send_whole(from, envelope_of(endpoint, tag));
  });
}

Request& refuse(Endpoint& endpoint) {
  Lane& lane = endpoint.lane();
  Request& request = make_receive(lane, {});
  hold(request, endpoint);
  request.envelope = {endpoint.context(), no_process, any_tag};
  lane.fail(request, MPIX_ERR_REVOKED);
  return request;
}

Request* post_any_send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag, SendMode mode, Blocking blocking) {
  if (mode == SendMode::standard && from.layout() != nullptr && !from.on_device() &&
      pack_if_short(endpoint, from, to, tag))
    return nullptr;
  Lane& lane = endpoint.lane();
  const std::lock_guard lock(lane);
  if (endpoint.trouble.revoked) [[unlikely]] {
    return &refuse(endpoint);
  }
  if (to == no_process) return nullptr;
  Channel* known = endpoint.routes.find(to);
  Channel& channel = known != nullptr ? *known : find_route(endpoint, to);
  if (mode == SendMode::standard) {
    for (int tries = 0; channel.backlog.empty(); ++tries, ipc::relax()) {
      if (send_whole(channel, from, envelope_of(endpoint, tag))) return nullptr;
      if (tries == tries_for_room || lane.node.crowded() || !goes_whole(channel, from)) break;
    }
  }
  Request& send = make_send(lane, channel, from, envelope_of(endpoint, tag), mode);
  hold(send, endpoint);
  start_send(lane, send, blocking);
  return &send;
}

Result<> conclude(Request& request, Status* status) {
  while (!wait_for(request)) [[unlikely]] {
    // The program has no handle with which to go on waiting.
    const std::lock_guard lock(*request.lane);
    if (!request.done()) cancel_receive(*request.lane, request, MPIX_ERR_PROC_FAILED);
  }
  if (observed()) follow_completion(request);
  return retire(request, status);
}

// Where its loop happens to lie has moved a short message's latency by a quarter.
[[gnu::hot, gnu::aligned(64)]] bool receive_next(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag,
                                                 Status* status) {
  Lane& lane = endpoint.quick_lane();
  if (number(from) < 0) [[unlikely]] {
    return from == no_process && lane.mutex.if_favoured([&] { return describe(status, no_process, any_tag, 0), true; });
  }
  if (sharing_core()) return false;
  return lane.mutex.if_favoured([&]() __attribute__((always_inline)) {
    Channel* const channel = find_ring_if_idle(lane, endpoint, from);
    if (channel == nullptr) return false;
    ipc::Cell cell = channel->peek();
    if (!cell && channel->frames_in_turn() >= shortest_stream) [[unlikely]] {
      await_batch(*channel);
    }
    for (int looks = 0; !cell && looks < looks_for_reply; ++looks) {
      ipc::relax();
      cell = channel->peek();
    }
    return cell && take_from_ring(*channel, cell, into, {endpoint.context(), from, tag}, status);
  });
}

void fall_behind_stream(const Request& request, std::size_t awaited) {
  Lane& lane = *request.lane;
  lane.mutex.if_favoured([&] {
    if (request.flags.kind != Request::Kind::receive || request.stage != Request::Stage::posted) return false;
    const Bytes size = request.buffer.size();
    if (size <= tiny_limit || size > longest_batched) return false;
    if (request.endpoint == nullptr || number(request.envelope.source) < 0) return false;
    if (request.done() || !lane.busy.empty() || sharing_core()) return false;
    Channel* const channel = find_ring_from(*request.endpoint, request.envelope.source);
    if (channel == nullptr) return false;
    const auto batch = std::min<std::size_t>({awaited, channel->frames_to_come(), largest_batch});
    if (batch < smallest_batch) return false;
    const Bytes most_looks = looks_for_reply + size / bytes_per_look;
    for (Bytes looks = 0; looks < most_looks && !channel->find_batch(batch); ++looks) ipc::relax();
    return true;
  });
}

}  // namespace weft
