#include "kernel/error/scope.hpp"

#include <mutex>

namespace weft {
namespace {

// One lock for all scopes keeps them small: handlers are seldom read or set.
constinit std::mutex handler_mutex;

}  // namespace

Ref<ErrorHandler> ErrorScope::error_handler() const {
  const std::lock_guard lock(handler_mutex);
  return error_handler_ ? error_handler_ : &initial_error_handler();
}

void ErrorScope::set_error_handler(Ref<ErrorHandler> handler) {
  const std::lock_guard lock(handler_mutex);
  error_handler_.swap(handler);
}

}  // namespace weft
