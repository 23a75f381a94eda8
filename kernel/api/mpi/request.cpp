#include "kernel/api/mpi/request.hpp"

#include "kernel/api/mpi/completion.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/request/generalized.hpp"
#include "kernel/request/persistent.hpp"

namespace weft::mpi {
namespace {

using Kind = Request::Kind;

[[gnu::always_inline]] inline Result<Held> existing(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return fail(MPI_ERR_REQUEST, "request is MPI_REQUEST_NULL");
  return find_request(handle);
}

Error refuse(const Held& held, const char* reason) { return blamed(held, fail(MPI_ERR_REQUEST, "request {}", reason)); }

}  // namespace

Result<> wait(MPI_Request& request, Status* status) {
  const Held held = WEFT_TRY(find_request(request));
  if (held.request != nullptr && !wait_for(*held.request)) return completion::report_orphan(held);
  return completion::collect(request, held, status);
}

Result<> test(MPI_Request& request, int& flag, Status* status) {
  return completion::complete_one(request, flag, status);
}

Result<> request_get_status(MPI_Request request, int& flag, Status* status) {
  return completion::complete_one(std::as_const(request), flag, status);
}

template Result<> waitall(Requests, Status*);
template Result<> waitany(Requests, int&, Status*);
template Result<> waitsome(Requests, int&, std::span<int>, Status*);
template Result<> testall(Requests, int&, Status*);
template Result<> testany(Requests, int&, int&, Status*);
template Result<> testsome(Requests, int&, std::span<int>, Status*);
template Result<> testall(ConstRequests, int&, Status*);
template Result<> testany(ConstRequests, int&, int&, Status*);
template Result<> testsome(ConstRequests, int&, std::span<int>, Status*);
template Result<> startall(Requests);

Result<> start(MPI_Request& request) {
  const Held held = WEFT_TRY(existing(request));
  if (held.request == nullptr || !held.request->flags.persistent) return refuse(held, "is not persistent");
  if (held.active) return refuse(held, "is still active; complete it before starting it again");
  return weft::start(*held.request);
}

Result<> cancel(MPI_Request& request) {
  const Held held = WEFT_TRY(existing(request));
  if (held.request == nullptr) return {};
  if (!held.active) return refuse(held, "is not active");
  Request& target = *held.request;
  if (target.flags.kind == Kind::generalized) return generalized(target).cancel(target.done());
  Lane& lane = *target.lane;
  const std::lock_guard lock(lane);
  if (target.done()) return {};
  if (target.flags.kind == Kind::operation) target.operation->cancel(lane);
  if (target.flags.kind == Kind::send) cancel_send(lane, target);
  if (target.flags.kind == Kind::receive) cancel_receive(lane, target);
  lane.announce();
  return {};
}

Result<> request_free(MPI_Request& request) {
  const Held held = WEFT_TRY(existing(request));
  request = MPI_REQUEST_NULL;
  if (held.request == nullptr) return {};
  if (held.request->flags.kind == Kind::generalized) return abandon_generalized(*held.request);
  abandon(*held.request);
  return {};
}

Result<Handle> grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                              MPI_Grequest_cancel_function* cancel, void* state) {
  return start_generalized({query, free, cancel, state});
}

Result<> grequest_complete(MPI_Request request) {
  const Held held = WEFT_TRY(existing(request));
  if (!held.pending() || held.request->flags.kind != Kind::generalized) {
    return refuse(held, "is not a generalized request that has yet to be completed");
  }
  return complete_generalized(*held.request);
}

}  // namespace weft::mpi
