// Sends, receives and probes on an endpoint, for the interfaces and for the kernel's own use. Ranks and tags are valid.
#pragma once

#include <mutex>

#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {

inline Envelope envelope_of(const Endpoint& endpoint, Tag tag) { return {endpoint.context(), endpoint.rank(), tag}; }

// Starts a send. Null if it has finished already, and else a request that the caller now holds.
[[gnu::always_inline]] inline Request* post_send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag,
                                                 SendMode mode = SendMode::standard) {
  if (to == no_process) [[unlikely]] {
    return nullptr;
  }
  Lane& lane = endpoint.lane();
  const std::lock_guard lock(lane);
  Channel& channel = lane.channel(endpoint.peers().member(to));
  if (mode == SendMode::standard && send_at_once(channel, from, envelope_of(endpoint, tag))) [[likely]] {
    return nullptr;
  }
  Request& send = make_send(lane, channel, from, envelope_of(endpoint, tag), mode);
  hold(send, endpoint);
  start_send(lane, send);
  return &send;
}

// Needs the lock. As start_receive, but the source may be no_process.
[[gnu::always_inline]] inline void start_receive_from(Lane& lane, Request& receive) {
  if (receive.envelope.source == no_process) [[unlikely]] {
    receive.envelope.tag = any_tag;
    receive.set_done(true);
  } else {
    start_receive(lane, receive);
  }
}

[[gnu::always_inline]] inline Request& post_receive(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag) {
  Lane& lane = endpoint.lane();
  const std::lock_guard lock(lane);
  Request& receive = make_receive(lane, into, {endpoint.context(), from, tag});
  hold(receive, endpoint);
  start_receive_from(lane, receive);
  return receive;
}

// Waits for a request that is not persistent, and releases it. `status` may be null.
inline Result<> conclude(Request& request, Status* status) {
  wait_for(request);
  return retire(request, status);
}

inline Result<> send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag, SendMode mode = SendMode::standard) {
  Request* request = post_send(endpoint, from, to, tag, mode);
  return request == nullptr ? Result<>{} : conclude(*request, nullptr);
}

inline Result<> receive(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag, Status* status) {
  return conclude(post_receive(endpoint, into, from, tag), status);
}

// A probe that is given `taken` removes the message and hands it out as a request of Kind::message, which stays null
// for no_process. `status` may be null.
void probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken = nullptr);
bool try_probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken = nullptr);
// Turns what a probe took into its receive.
void receive_taken(Request& taken, const Buffer& into);
// A receive from no_process.
Request& receive_nothing();

}  // namespace weft
