#include "kernel/api/mpi/error.hpp"

#include <atomic>

#include "kernel/communicator/communicator.hpp"

namespace weft::mpi {
namespace {

constinit std::atomic<bool> self_has_own_handler = false;

}  // namespace

Result<> set_errhandler(ObjectKind kind, ErrorScope& scope, ErrorHandler& handler) {
  WEFT_TRY(handler.check_suits(kind));
  scope.set_error_handler(&handler);
  return {};
}

Result<> call_errhandler(const char* call, const ErrorScope& scope, int code) {
  std::string reason = fmt::format("the program raised error code {}", code);
  if (Result<std::string> text = text_of_error(code); text && !text->empty()) reason += ": " + *text;
  scope.error_handler()->invoke(scope.handle(), code, call, reason);
  return {};
}

Result<Ref<ErrorHandler>> comm_create_errhandler(ErrorHandler::Callback callback) {
  return make<ErrorHandler>(ObjectKind::communicator, std::move(callback));
}

Result<Ref<ErrorHandler>> session_create_errhandler(ErrorHandler::Callback callback) {
  return make<ErrorHandler>(ObjectKind::session, std::move(callback));
}

Result<Ref<ErrorHandler>> win_create_errhandler(ErrorHandler::Callback callback) {
  return make<ErrorHandler>(ObjectKind::window, std::move(callback));
}

// Any may be freed: a predefined one comes from MPI_Comm_get_errhandler like the others.
Result<> errhandler_free(const ErrorHandler& /*handler*/) { return {}; }

Result<> comm_set_errhandler(ErrorScope& comm, ErrorHandler& handler) {
  WEFT_TRY(set_errhandler(ObjectKind::communicator, comm, handler));
  if (comm.handle() == to_handle(MPI_COMM_SELF)) self_has_own_handler = true;
  return {};
}

Result<> session_set_errhandler(ErrorScope& session, ErrorHandler& handler) {
  return set_errhandler(ObjectKind::session, session, handler);
}

Result<> win_set_errhandler(ErrorScope& window, ErrorHandler& handler) {
  return set_errhandler(ObjectKind::window, window, handler);
}

Result<Ref<ErrorHandler>> get_errhandler(const ErrorScope& scope) { return scope.error_handler(); }

// MPI 4.0 moved them from MPI_COMM_WORLD to MPI_COMM_SELF, but most programs still set a handler only on the former.
const ErrorScope* scope_of_other_errors() {
  return communicators.find(reinterpret_cast<std::uintptr_t>(self_has_own_handler ? MPI_COMM_SELF : MPI_COMM_WORLD));
}

Result<> comm_call_errhandler(const ErrorScope& comm, int code) {
  return call_errhandler("MPI_Comm_call_errhandler", comm, code);
}

Result<> session_call_errhandler(const ErrorScope& session, int code) {
  return call_errhandler("MPI_Session_call_errhandler", session, code);
}

Result<> win_call_errhandler(const ErrorScope& window, int code) {
  return call_errhandler("MPI_Win_call_errhandler", window, code);
}

}  // namespace weft::mpi
