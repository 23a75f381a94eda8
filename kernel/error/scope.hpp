// ErrorScope is an object on which errors are raised: a communicator, a session, a window or a file.
#pragma once

#include "kernel/error/handler.hpp"
#include "kernel/object/object.hpp"

namespace weft {

class ErrorScope : public Object {
 public:
  // The initial handler until another is set. Never null.
  Ref<ErrorHandler> error_handler() const;
  void set_error_handler(Ref<ErrorHandler> handler);

 private:
  Ref<ErrorHandler> error_handler_;
};

// Directs this thread's latest failure to `scope`, for calls such as MPI_Wait that name none themselves.
void blame(ErrorScope& scope);
// Gives, and forgets, the scope that this thread last blamed. Null if there is none.
Ref<ErrorScope> take_blamed();

}  // namespace weft
