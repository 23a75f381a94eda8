#include "kernel/request/generalized.hpp"

#include "kernel/messaging/messaging.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {
namespace {

Result<> check(int code, const char* callback) {
  if (code != MPI_SUCCESS) return fail(code, "the request's {} function returned error {}", callback, code);
  return {};
}

Result<> release(Request& request) {
  const Result<> freed = generalized(request).free();
  const std::lock_guard lock(*request.lane);
  discard(*request.lane, request);
  return freed;
}

}  // namespace

Result<> Generalized::query(Status* status) const {
  Status filled = empty_status;
  const int code = callbacks_.query == nullptr ? MPI_SUCCESS : callbacks_.query(callbacks_.state, &filled);
  if (status != nullptr) {
    filled.MPI_ERROR = status->MPI_ERROR;
    *status = filled;
  }
  return check(code, "query");
}

Result<> Generalized::cancel(bool complete) const {
  return callbacks_.cancel == nullptr ? Result<>{}
                                      : check(callbacks_.cancel(callbacks_.state, complete ? 1 : 0), "cancel");
}

Result<> Generalized::free() const {
  return callbacks_.free == nullptr ? Result<>{} : check(callbacks_.free(callbacks_.state), "free");
}

Handle start_generalized(const Generalized::Callbacks& callbacks) {
  Lane& lane = spare_lane();
  auto operation = std::make_unique<Generalized>(callbacks);
  const std::lock_guard lock(lane);
  Request& request = lane.requests.take(lane, Request::Kind::generalized);
  request.operation = operation.release();
  return request.handle;
}

Result<> complete_generalized(Request& request) {
  {
    Lane& lane = *request.lane;
    const std::lock_guard lock(lane);
    if (!request.flags.detached) {
      request.set_done(true);
      lane.announce();
      return {};
    }
  }
  return release(request);
}

Result<> abandon_generalized(Request& request) {
  {
    const std::lock_guard lock(*request.lane);
    request.flags.detached = true;
    if (!request.done()) return {};
  }
  return release(request);
}

Result<> retire_generalized(Request& request, Status* status) {
  const Result<> queried = generalized(request).query(status);
  const Result<> freed = release(request);
  return freed ? queried : freed;
}

}  // namespace weft
