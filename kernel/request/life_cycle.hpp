// A request's life in the hands of the program: held, reported when done, and then released or made ready again.
#pragma once

#include <algorithm>
#include <mutex>

#include "kernel/messaging/endpoint.hpp"
#include "kernel/messaging/lane.hpp"

namespace weft {

// These need the lane's lock.

inline void hold(Request& request, Endpoint& endpoint) {
  request.endpoint = &endpoint;
  endpoint.pin();
}

inline void discard(Lane& lane, Request& request) {
  if (request.flags.kind >= Request::Kind::operation) [[unlikely]] {
    delete request.operation;
  }
  Endpoint* endpoint = std::exchange(request.endpoint, nullptr);
  lane.release(request);
  if (endpoint != nullptr) endpoint->unpin();
}

// Retires a request that is done and went well, if that takes no call. Says whether it did.
[[gnu::always_inline]] inline bool retire_if_plain(Lane& lane, Request& request, MPI_Request& handle) {
  using Kind = Request::Kind;
  if (request.flags.are({Kind::receive})) {
    if (request.size > request.buffer.size() || request.must_drop_layout()) return false;
    if (request.endpoint == nullptr || !request.endpoint->unpin_unless_last()) return false;
    request.endpoint = nullptr;
    lane.requests.give_back(request);
    handle = MPI_REQUEST_NULL;
    return true;
  }
  const auto is_started = [&](Kind kind) { return request.flags.are({.kind = kind, .persistent = true}); };
  const bool went_well = is_started(Kind::receive) || is_started(Kind::send)
                             ? request.size <= request.buffer.size()
                             : is_started(Kind::operation) && request.finished && request.error == MPI_SUCCESS;
  if (went_well) request.flags.inactive = true;
  return went_well;
}

// Releases an operation's request if it is done. Says whether it is gone.
inline bool reap(Lane& lane, Request*& child) {
  if (child != nullptr && child->done()) lane.release(*std::exchange(child, nullptr));
  return child == nullptr;
}
// The same, and sets `error_class` if it had failed.
inline bool reap(Lane& lane, Request*& child, int& error_class) {
  if (child != nullptr && child->done() && child->failed()) error_class = child->error;
  return reap(lane, child);
}

// Keeps how an operation that is done has finished. Needs no lock.
inline void note_finish(Request& request, const Status& status, int error) {
  request.finished = true;
  request.error = error;
  request.envelope = {{}, Rank{status.MPI_SOURCE}, Tag{status.MPI_TAG}};
  request.size = size_of(status);
  request.flags.cancelled = was_cancelled(status);
}

// These take it.

Result<> report_operation(Request& request, Status* status);
[[gnu::cold]] Error report_truncation(const Request& receive);

// Fills in the status, if there is one, of a request that is done, and gives its error.
inline Result<> report(Request& request, Status* status) {
  if (request.flags.kind >= Request::Kind::operation) return report_operation(request, status);
  if (status != nullptr) {
    describe(status, request.envelope.source, request.envelope.tag, std::min(request.size, request.buffer.size()));
    set_cancelled(*status, request.flags.cancelled);
  }
  if (request.size > request.buffer.size()) [[unlikely]] {
    return report_truncation(request);
  }
  return {};
}

Result<> retire_generalized(Request& request, Status* status);

// Reports a request that is done, and ends it: a persistent one becomes inactive, and any other is released.
[[gnu::always_inline]] inline Result<> retire(Request& request, Status* status) {
  if (request.flags.kind == Request::Kind::generalized) [[unlikely]] {
    return retire_generalized(request, status);
  }
  const Result<> outcome = report(request, status);
  Lane& lane = *request.lane;
  const std::lock_guard lock(lane);
  if (request.flags.persistent) {
    request.flags.inactive = true;
  } else {
    discard(lane, request);
  }
  return outcome;
}

// Lets a request end by itself. Not for generalized ones.
void abandon(Request& request);

}  // namespace weft
