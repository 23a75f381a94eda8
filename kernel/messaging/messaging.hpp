// Starts and stops this process's messaging: its mailbox, its lanes and the service thread.
#pragma once

#include "kernel/control/job.hpp"
#include "kernel/error/result.hpp"

namespace weft {

// Waits for no other process. Endpoints can be made once it has succeeded.
Result<> start_messaging(const Job& job);
// Waits until everything that was sent has left this process. Messaging can be started again.
void stop_messaging();

}  // namespace weft
