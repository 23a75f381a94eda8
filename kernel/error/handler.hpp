// ErrorHandler decides what becomes of an error: the job ends, the program is called back, or the code is returned.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "kernel/object/handle_table.hpp"
#include "kernel/object/kind.hpp"

namespace weft {

class ErrorHandler : public Object {
 public:
  // The program's function, which a binding has adapted to its own handles. `scope` may be Handle::none. It gives the
  // code as it has left it.
  using Callback = std::function<int(Handle scope, int code)>;
  enum class Action { end_job, return_code };

  explicit ErrorHandler(Action action) : action_(action) {}
  ErrorHandler(ObjectKind kind, Callback callback) : kind_(kind), callback_(std::move(callback)) {}

  // Fails if the program made this handler for another kind of object.
  Result<> check_suits(ObjectKind kind) const;
  // Gives the code that the failed call is to return.
  int invoke(Handle scope, int code, std::string_view call, std::string_view reason) const;

 private:
  Action action_ = Action::return_code;
  std::optional<ObjectKind> kind_;
  Callback callback_;
};

extern HandleTable<ErrorHandler> error_handlers;

// MPI_ERRORS_ARE_FATAL. The first call binds all the predefined handles, which are valid before MPI starts.
ErrorHandler& initial_error_handler();
// As the settings give it, in lower case, and whether that is the name of one.
std::string initial_error_handler_name();
Result<> check_initial_error_handler();

}  // namespace weft
