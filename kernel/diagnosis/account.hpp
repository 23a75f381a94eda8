// The parts of a rank's account of its waits, each encoded as in schemas/account.proto. Call these with no lane held.
#pragma once

#include <cstdint>
#include <vector>

#include "ipc/clock.hpp"
#include "kernel/messaging/awaited.hpp"
#include "schemas/account.pb-c.h"

namespace weft {

using AccountPart = std::vector<std::uint8_t>;

// Of the calling thread. The one that is `first` also lists the other requests, and the messages that have no receive.
AccountPart account_for_wait(Weft__Account__Wait__Manner manner, Awaited awaited, ipc::Nanoseconds waited, bool first);
// Only where the calling thread is. This one may be called under a lane's lock.
AccountPart account_for_call();
// Tells of waits that there was no room for, and of how far the communicators have come in their collectives.
AccountPart close_account(std::int64_t more_waits);

}  // namespace weft
