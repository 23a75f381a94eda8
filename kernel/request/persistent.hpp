// Persistent sends and receives, and the start of any persistent request.
#pragma once

#include "kernel/messaging/endpoint.hpp"
#include "kernel/request/request.hpp"

namespace weft {

Handle prepare_send(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag, SendMode mode);
Handle prepare_receive(Endpoint& endpoint, const Buffer& into, Rank from, Tag tag);

// The request is persistent and inactive.
Result<> start(Request& request);

}  // namespace weft
