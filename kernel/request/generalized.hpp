// Generalized is the program's own operation behind a request: its callbacks say what it did and end it.
#pragma once

#include "kernel/request/request.hpp"

namespace weft {

class Generalized : public Operation {
 public:
  struct Callbacks {
    MPI_Grequest_query_function* query;
    MPI_Grequest_free_function* free;
    MPI_Grequest_cancel_function* cancel;
    void* state;
  };

  explicit Generalized(const Callbacks& callbacks) : callbacks_(callbacks) {}

  // The program runs it, so its lane has nothing to do.
  Result<> start(Lane& /*lane*/) override { return {}; }
  Progress advance(Lane& /*lane*/, Driver /*driver*/) override { return Progress::none; }

  Result<> query(Status* status) const;
  Result<> cancel(bool complete) const;
  Result<> free() const;

 private:
  Callbacks callbacks_;
};

inline const Generalized& generalized(const Request& request) { return static_cast<Generalized&>(*request.operation); }

Handle start_generalized(const Generalized::Callbacks& callbacks);
// The free callback runs in whichever of these two comes last.
Result<> complete_generalized(Request& request);
Result<> abandon_generalized(Request& request);

}  // namespace weft
