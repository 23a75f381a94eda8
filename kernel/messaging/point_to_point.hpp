// Sends and receives on an endpoint, for the interfaces and for the kernel's own use. Ranks and tags are valid.
#pragma once

#include <mutex>

#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {

inline Envelope envelope_of(const Endpoint& endpoint, Tag tag) { return {endpoint.context(), endpoint.rank(), tag}; }

template <bool Tiny>
[[gnu::always_inline]] inline bool send_by_route(Endpoint& endpoint, const void* address, Bytes size, Rank to,
                                                 Tag tag) {
  return endpoint.quick_lane().mutex.if_favoured([&]() __attribute__((always_inline)) {
    Channel* channel = endpoint.routes.find(to);
    return channel != nullptr && send_in_ring<Tiny>(*channel, Buffer(address, size), envelope_of(endpoint, tag));
  });
}

bool send_short(Endpoint& endpoint, const void* address, Bytes size, Rank to, Tag tag) noexcept;
bool send_far(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag) noexcept;

// The fast path of a standard send. Says whether the message has left. Any rank may be given.
[[gnu::always_inline]] inline bool send_if_short(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag) {
  if (!from.plain()) return false;
  if (from.size() <= tiny_limit) {
    return send_by_route<true>(endpoint, from.address(), from.size(), to, tag) ||
           send_far(endpoint, Buffer(from.address(), from.size()), to, tag);
  }
  return from.size() <= single_frame_limit && send_short(endpoint, from.address(), from.size(), to, tag);
}

// The same for host memory that has a layout.
[[gnu::always_inline]] inline bool pack_if_short(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag) {
  if (endpoint.quick_lane().remote && from.size() <= single_frame_limit) [[unlikely]] {
    if (send_far(endpoint, Buffer(from), to, tag)) return true;
  }
  if (from.size() > short_limit) return false;
  return endpoint.quick_lane().mutex.if_favoured([&]() __attribute__((always_inline)) {
    Channel* channel = endpoint.routes.find(to);
    return channel != nullptr && pack_in_ring(*channel, from, envelope_of(endpoint, tag));
  });
}

// Needs the lane's lock. Gives the channel to a rank that the endpoint's routes lack, and remembers it.
Channel& find_route(Endpoint& endpoint, Rank to);

Request* post_any_send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag, SendMode mode, Blocking blocking);

// Starts a send. Null if it has finished already, and else a request that the caller now holds.
[[gnu::always_inline]] inline Request* post_send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag,
                                                 SendMode mode = SendMode::standard,
                                                 Blocking blocking = Blocking::yes) {
  if (mode == SendMode::standard && send_if_short(endpoint, from, to, tag)) return nullptr;
  return post_any_send(endpoint, from, to, tag, mode, blocking);
}

// Needs the lock. As start_receive, but the source may be no_process.
[[gnu::always_inline]] inline void start_receive_from(Lane& lane, Request& receive, Envelope pattern) {
  if (pattern.source == no_process) [[unlikely]] {
    receive.envelope = {{}, no_process, any_tag};
    receive.set_done(true);
  } else {
    start_receive(lane, receive, pattern);
  }
}

// The request of a send or a receive on an endpoint that is revoked. It has failed. Test for that, and call this,
// under the lane's lock: a sweep leaves gaps among the messages, across which nothing may be matched.
[[gnu::cold]] Request& refuse(Endpoint& endpoint);

[[gnu::always_inline]] inline Request& post_receive(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag) {
  Lane& lane = endpoint.lane();
  const std::lock_guard lock(lane);
  if (endpoint.trouble.revoked) [[unlikely]] {
    return refuse(endpoint);
  }
  Request& receive = make_receive(lane, into);
  hold(receive, endpoint);
  start_receive_from(lane, receive, {endpoint.context(), from, tag});
  return receive;
}

// Waits for a request that is not persistent, and releases it. `status` may be null.
Result<> conclude(Request& request, Status* status);

inline Result<> send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag, SendMode mode = SendMode::standard) {
  Request* request = post_send(endpoint, from, to, tag, mode);
  return request == nullptr ? Result<>{} : conclude(*request, nullptr);
}

// Watches the source's ring for a moment, if the lane has nothing else to do, and takes a message of one frame
// straight from it. That spares a reply the posting and the matching. Says whether it got the message.
bool receive_next(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag, Status* status);

[[gnu::always_inline]] inline Result<> receive(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag,
                                               Status* status) {
  if (receive_next(endpoint, into, from, tag, status)) return {};
  return conclude(post_receive(endpoint, into, from, tag), status);
}

// A reader that keeps up with a stream takes each line from its writer twice, which slows both. A call that waits for
// this many requests or more can read in batches at no cost.
constexpr std::size_t smallest_batch = 8;
// Waits a moment for a batch, if the request is a short receive in what seems to be a stream.
void fall_behind_stream(const Request& request, std::size_t awaited);

}  // namespace weft
