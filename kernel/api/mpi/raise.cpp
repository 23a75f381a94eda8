#include "kernel/api/mpi/raise.hpp"

#include "kernel/api/mpi/error.hpp"

namespace weft {

int raise_on(const ErrorScope* scope, const char* call, Error error) {
  const Ref<ErrorScope> blamed = take_blamed();
  if (scope == nullptr) scope = blamed.get();
  if (scope == nullptr) scope = mpi::scope_of_other_errors();
  if (scope == nullptr) return initial_error_handler().invoke(Handle::none, error.code, call, last_failure());
  return scope->error_handler()->invoke(scope->handle(), error.code, call, last_failure());
}

int raise_through(std::uintptr_t handler, const char* call, Error error) {
  initial_error_handler();
  const Ref<ErrorHandler> found = error_handlers.find(handler);
  if (!found) return raise_on(nullptr, call, error);
  take_blamed();
  return found->invoke(Handle::none, error.code, call, last_failure());
}

}  // namespace weft
