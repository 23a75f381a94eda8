#include "kernel/request/life_cycle.hpp"

#include "kernel/request/generalized.hpp"

namespace weft {

Error report_truncation(const Request& receive) {
  const Error error = receive.explain();
  blame(*receive.endpoint);
  return error;
}

Result<> report_operation(Request& request, Status* status) {
  if (request.flags.kind == Request::Kind::generalized) return generalized(request).query(status);
  // An operation finishes once, however often its status is asked for.
  if (!request.finished) {
    Status finished = empty_status;
    const int error = request.operation->finish(finished).error().code;
    note_finish(request, finished, error);
  }
  describe(status, request.envelope.source, request.envelope.tag, request.size);
  if (status != nullptr) set_cancelled(*status, request.flags.cancelled);
  if (request.error != MPI_SUCCESS && request.endpoint != nullptr) blame(*request.endpoint);
  return Error{request.error};
}

void abandon(Request& request) {
  Lane& lane = *request.lane;
  const std::lock_guard lock(lane);
  if (request.done()) {
    discard(lane, request);
  } else {
    request.flags.detached = true;
  }
}

}  // namespace weft
