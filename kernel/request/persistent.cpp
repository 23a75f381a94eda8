#include "kernel/request/persistent.hpp"

#include "kernel/messaging/buffered_send.hpp"
#include "kernel/messaging/point_to_point.hpp"

namespace weft {
namespace {

Handle keep(Request& request, Endpoint& endpoint, Rank peer, Tag tag) {
  hold(request, endpoint);
  request.peer = peer;
  request.tag = tag;
  request.make_persistent();
  return request.handle;
}

[[gnu::noinline]] Result<> restart(Request& request) {
  const bool sends = request.flags.kind == Request::Kind::send;
  const bool buffered = sends && request.flags.mode == SendMode::buffered;
  if (buffered) WEFT_TRY(send_buffered(*request.endpoint, request.buffer, request.peer, request.tag));
  Lane& lane = *request.lane;
  const std::lock_guard lock(lane);
  request.flags.inactive = request.flags.cancelling = request.flags.cancelled = false;
  if (request.flags.kind <= Request::Kind::receive && request.endpoint->trouble.revoked) [[unlikely]] {
    request.set_failed(MPIX_ERR_REVOKED);
    return {};
  }
  if (sends) request.size = request.buffer.size();
  if (sends && (buffered || request.peer == no_process)) return {};
  request.set_done(false);
  if (sends) {
    start_send(lane, request);
  } else if (request.flags.kind == Request::Kind::receive) {
    request.size = 0;
    start_receive_from(lane, request, {request.endpoint->context(), request.peer, request.tag});
  } else if (const Result<> started = start_operation(lane, request); !started) {
    request.make_persistent();
    return started;
  } else if (!request.done()) {
    lane.watch();
  }
  return {};
}

bool rerun_in_a_moment(Request& request) {
  if (!request.operation->rerun_in_a_moment()) return false;
  if (!request.finished || request.error != MPI_SUCCESS) note_finish(request, empty_status, MPI_SUCCESS);
  request.flags.inactive = false;
  return true;
}

// The same for a short send or operation, and for a receive while no message is kept. Says whether it was one of those.
[[gnu::always_inline]] inline bool restart_at_once(Request& request) {
  if (request.flags.kind > Request::Kind::receive) return rerun_in_a_moment(request);
  if (request.peer == no_process) return false;
  Lane& lane = request.endpoint->quick_lane();
  return lane.mutex.if_favoured([&]() __attribute__((always_inline)) {
    if (request.flags.kind == Request::Kind::receive) {
      if (!lane.kept.empty()) return false;
      request.set_done(false);
      request.size = 0;
      post(lane, request, {request.endpoint->context(), request.peer, request.tag});
    } else {
      if (request.flags.mode != SendMode::standard || request.buffer.on_device()) return false;
      if (request.size > short_limit || !pack_in_ring(*request.channel, request.buffer, request.envelope)) return false;
    }
    request.flags.inactive = request.flags.cancelling = request.flags.cancelled = false;
    return true;
  });
}

}  // namespace

Handle prepare_send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag, SendMode mode) {
  Lane& lane = endpoint.lane();
  const std::lock_guard lock(lane);
  Channel& channel = to == no_process ? lane.channel(lane.node.self()) : lane.channel(endpoint.peers().member(to));
  return keep(make_send(lane, channel, from, envelope_of(endpoint, tag), mode), endpoint, to, tag);
}

Handle prepare_receive(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag) {
  const std::lock_guard lock(endpoint.lane());
  return keep(make_receive(endpoint.lane(), into), endpoint, from, tag);
}

Result<> start(Request& request) {
  if (restart_at_once(request)) return {};
  const Result<> started = restart(request);
  if (!started) blame(*request.endpoint);
  return started;
}

}  // namespace weft
