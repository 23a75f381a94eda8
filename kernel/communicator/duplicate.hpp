// Duplicates a communicator: the same groups, topology and error handler, the attributes that ask for it, no hints.
#pragma once

#include "kernel/communicator/communicator.hpp"

namespace weft {

Result<Ref<Communicator>> duplicate(Communicator& original);

struct PendingDuplicate {
  Ref<Communicator> communicator;  // not to be used until the request is complete
  Handle request;
};
// Waits for no other process.
Result<PendingDuplicate> start_duplicate(Communicator& original);

}  // namespace weft
