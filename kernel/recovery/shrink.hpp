// Makes a communicator of the members of another that all agree are alive. It has that one's error handler.
#pragma once

#include "kernel/communicator/duplicate.hpp"

namespace weft {

Result<Ref<Communicator>> shrink(Communicator& communicator);
// The communicator only holds the place, and its handle passes to the real one when the request is reported.
Result<PendingDuplicate> start_shrink(Communicator& communicator);

}  // namespace weft
