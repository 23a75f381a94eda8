#include "kernel/error/handler.hpp"

#include "kernel/control/job.hpp"
#include "kernel/control/setting_registry.hpp"
#include "kernel/control/words.hpp"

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
  if (!kind_ || kind_ == kind || predefined()) return {};
  return fail(MPI_ERR_ERRHANDLER, "the error handler was made for a {}, not for a {}", noun(*kind_), noun(kind));
}

int ErrorHandler::invoke(Handle scope, int code, std::string_view call, std::string_view reason) const {
  if (action_ == Action::end_job) abort_job(exit_status(code), fmt::format("{}: {}", call, reason));
  return callback_ ? callback_(scope, code) : code;
}

std::string initial_error_handler_name() {
  const Setting* const setting = find_setting("initial_errhandler");
  return setting != nullptr ? lower_case(snapshot(*setting).text) : "mpi_errors_are_fatal";
}

ErrorHandler& initial_error_handler() {
  static ErrorHandler& initial = []() -> ErrorHandler& {
    ErrorHandler& returning = predefine(MPI_ERRORS_RETURN, ErrorHandler::Action::return_code);
    // The standard lets an abort take more processes than those of its communicator.
    ErrorHandler& aborting = predefine(MPI_ERRORS_ABORT, ErrorHandler::Action::end_job);
    ErrorHandler& fatal = predefine(MPI_ERRORS_ARE_FATAL, ErrorHandler::Action::end_job);
    // Reading the settings may fail, but this may be the way to report another failure.
    const std::string reason = last_failure();  // NOLINT(performance-unnecessary-copy-initialization): it changes
    const std::string name = initial_error_handler_name();
    static_cast<void>(fail(MPI_ERR_OTHER, "{}", reason));
    return name == "mpi_errors_return" ? returning : name == "mpi_errors_abort" ? aborting : fatal;
  }();
  return initial;
}

Result<> check_initial_error_handler() {
  const std::string name = initial_error_handler_name();
  if (name == "mpi_errors_are_fatal" || name == "mpi_errors_abort" || name == "mpi_errors_return") return {};
  return fail(MPI_ERR_ARG,
              "initial_errhandler is \"{}\", but must be mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return",
              name);
}

}  // namespace weft
