// The entry points for error handlers, classes, codes and strings.
#pragma once

#include "kernel/error/codes.hpp"
#include "kernel/error/scope.hpp"

namespace weft::mpi {

using weft::add_error_class, weft::add_error_code, weft::add_error_string;
using weft::class_of_error, weft::text_of_error;
using weft::remove_error_class, weft::remove_error_code, weft::remove_error_string;

// What the calls for each kind of object share. The second succeeds if the handler returns.
Result<> set_errhandler(ObjectKind kind, ErrorScope& scope, ErrorHandler& handler);
Result<> call_errhandler(const char* call, const ErrorScope& scope, int code);

Result<Ref<ErrorHandler>> comm_create_errhandler(ErrorHandler::Callback callback);
Result<Ref<ErrorHandler>> session_create_errhandler(ErrorHandler::Callback callback);
Result<Ref<ErrorHandler>> win_create_errhandler(ErrorHandler::Callback callback);
Result<> errhandler_free(const ErrorHandler& handler);

Result<> comm_set_errhandler(ErrorScope& comm, ErrorHandler& handler);
Result<> session_set_errhandler(ErrorScope& session, ErrorHandler& handler);
Result<> win_set_errhandler(ErrorScope& window, ErrorHandler& handler);
Result<Ref<ErrorHandler>> get_errhandler(const ErrorScope& scope);

// Where the errors that belong to no object are raised. Null outside the world model.
const ErrorScope* scope_of_other_errors();

Result<> comm_call_errhandler(const ErrorScope& comm, int code);
Result<> session_call_errhandler(const ErrorScope& session, int code);
Result<> win_call_errhandler(const ErrorScope& window, int code);

}  // namespace weft::mpi
