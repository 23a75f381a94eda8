// Probes on an endpoint, and the receives of what a matched probe has taken. Ranks and tags are valid.
#pragma once

#include "kernel/messaging/endpoint.hpp"
#include "kernel/request/request.hpp"

namespace weft {

// A probe that is given `taken` removes the message and hands it out as a request of Kind::message, which stays null
// for no_process. `status` may be null.
Result<> probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken = nullptr);
Result<bool> try_probe(Endpoint& endpoint, Rank from, Tag tag, Status* status, Request** taken = nullptr);
// Turns what a probe took into its receive.
void receive_taken(Request& taken, const Buffer& into);
// A receive from no_process.
Request& receive_nothing();

}  // namespace weft
