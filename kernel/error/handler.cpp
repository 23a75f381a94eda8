#include "kernel/error/handler.hpp"

#include "kernel/control/job.hpp"

namespace weft {
namespace {

ErrorHandler& predefine(MPI_Errhandler handle, ErrorHandler::Action action) {
  auto* handler = new ErrorHandler(action);
  error_handlers.predefine(to_handle(handle), handler);
  return *handler;
}

// An exit status has eight bits, and must not read as success.
int exit_status(int code) { return code > 0 && code < 256 ? code : MPI_ERR_OTHER; }

}  // namespace

constinit HandleTable<ErrorHandler> error_handlers;

Result<> ErrorHandler::check_suits(ObjectKind kind) const {
  if (!kind_ || kind_ == kind) return {};
  return fail(MPI_ERR_ERRHANDLER, "the error handler was made for a {}, not for a {}", noun(*kind_), noun(kind));
}

void ErrorHandler::invoke(Handle scope, int code, std::string_view call, std::string_view reason) const {
  if (action_ == Action::end_job) abort_job(exit_status(code), fmt::format("{}: {}", call, reason));
  if (callback_) callback_(scope, code);
}

ErrorHandler& initial_error_handler() {
  static ErrorHandler& fatal = []() -> ErrorHandler& {
    predefine(MPI_ERRORS_RETURN, ErrorHandler::Action::return_code);
    // The standard lets an abort take more processes than those of its communicator.
    predefine(MPI_ERRORS_ABORT, ErrorHandler::Action::end_job);
    return predefine(MPI_ERRORS_ARE_FATAL, ErrorHandler::Action::end_job);
  }();
  return fatal;
}

}  // namespace weft
