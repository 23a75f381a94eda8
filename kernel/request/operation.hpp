// Operation is work of many steps behind one request: a collective, a send paired with a receive, a flush.
#pragma once

#include <memory>

#include "kernel/error/result.hpp"
#include "kernel/object/object.hpp"
#include "kernel/request/status.hpp"

namespace weft {

class Endpoint;
class Lane;
struct Request;

// Who advances a lane. The service thread never runs the program's callbacks.
enum class Driver { program, service };
enum class Progress { none, some, done };

class Operation {
 public:
  virtual ~Operation() = default;

  // These two run under the lane's lock. Each start is followed by advances until one answers done. After
  // `none` from the program's thread, the next comes once one of its sends or receives is done, if any is not.
  virtual Result<> start(Lane& lane) = 0;
  virtual Progress advance(Lane& lane, Driver driver) = 0;
  // Also under the lock. Most operations just go through: cancelling may fail.
  virtual void cancel(Lane& /*lane*/) {}
  // Tried, with no lock held, before each start of a persistent one. True stands for all of that, finish() included.
  virtual bool rerun_in_a_moment() { return false; }
  // Runs in the program's thread with no lock held, when a wait or test reports the operation done.
  virtual Result<> finish(Status& /*status*/) { return {}; }
};

// Makes the calling thread, which is not the program's, advance operations only as the service thread does.
void keep_thread_from_program();

// The blocking, nonblocking and persistent forms. The last two give a request's handle.
Result<> run(Endpoint& endpoint, Operation& operation);
Result<Handle> launch(Endpoint& endpoint, std::unique_ptr<Operation> operation);
Result<Handle> prepare(Endpoint& endpoint, std::unique_ptr<Operation> operation);
// For an operation that may belong to no endpoint.
Result<Handle> launch(Lane& lane, Endpoint* endpoint, std::unique_ptr<Operation> operation);

// These need the lane's lock. The second says whether any operation moved.
Result<> start_operation(Lane& lane, Request& request);
bool advance_operations(Lane& lane, Driver driver);

}  // namespace weft
