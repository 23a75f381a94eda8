#include "kernel/request/operation.hpp"

#include "kernel/messaging/waiting.hpp"
#include "kernel/request/life_cycle.hpp"

namespace weft {
namespace {

using Stage = Request::Stage;

constinit thread_local bool kept_from_program = false;

// While this lasts, the sends and receives that start on the lane are the operation's.
class Turn {
 public:
  Turn(Lane& lane, Request& request) : lane_(lane) {
    lane.parent = &request;
    request.stage = Stage::moving;
  }
  Turn(const Turn&) = delete;
  ~Turn() { lane_.parent = nullptr; }

 private:
  Lane& lane_;
};

// Says whether the operation moved.
bool advance(Lane& lane, Request& request, Driver driver) {
  if (kept_from_program) driver = Driver::service;
  const Progress progress = [&] {
    const Turn turn(lane, request);
    return request.operation->advance(lane, driver);
  }();
  if (progress == Progress::done) {
    --lane.operations;
    lane.complete(request);
  } else if (progress == Progress::none && request.children > 0 && driver == Driver::program) {
    request.stage = Stage::waiting;
  } else {
    lane.schedule(request);
  }
  return progress != Progress::none;
}

Request& make_request(Lane& lane, Operation* operation) {
  Request& request = lane.requests.take(lane, Request::Kind::operation);
  request.operation = operation;
  return request;
}

}  // namespace

void keep_thread_from_program() { kept_from_program = true; }

Result<> start_operation(Lane& lane, Request& request) {
  request.children = 0;
  request.finished = false;
  {
    const Turn turn(lane, request);
    WEFT_TRY(request.operation->start(lane));
  }
  ++lane.operations;
  advance(lane, request, Driver::program);
  return {};
}

bool advance_operations(Lane& lane, Driver driver) {
  bool moved = false;
  for (Queue<Request> round = std::exchange(lane.runnable, {}); !round.empty();)
    moved |= advance(lane, *round.pop(), driver);
  return moved;
}

Result<> run(Endpoint& endpoint, Operation& operation) {
  Lane& lane = endpoint.lane();
  std::unique_lock lock(lane);
  Request& request = make_request(lane, &operation);
  const Result<> started = start_operation(lane, request);
  if (started && !request.done()) {
    lock.unlock();
    wait_for(request);
    lock.lock();
  }
  lane.release(request);
  lock.unlock();
  Status status = empty_status;
  return started ? operation.finish(status) : started;
}

Result<Handle> launch(Lane& lane, Endpoint* endpoint, std::unique_ptr<Operation> operation) {
  const std::lock_guard lock(lane);
  Request& request = make_request(lane, operation.release());
  if (endpoint != nullptr) hold(request, *endpoint);
  if (const Result<> started = start_operation(lane, request); !started) {
    discard(lane, request);
    return started.error();
  }
  if (!request.done()) lane.watch();
  return request.handle;
}

Result<Handle> launch(Endpoint& endpoint, std::unique_ptr<Operation> operation) {
  return launch(endpoint.lane(), &endpoint, std::move(operation));
}

Result<Handle> prepare(Endpoint& endpoint, std::unique_ptr<Operation> operation) {
  const std::lock_guard lock(endpoint.lane());
  Request& request = make_request(endpoint.lane(), operation.release());
  hold(request, endpoint);
  request.make_persistent();
  return request.handle;
}

}  // namespace weft
