// The sidecar's one loop: it polls the lanes that are busy, shares its core with the rank, and sleeps when all is
// quiet.
#pragma once

#include <deque>

#include "tools/sidecar/ferry.hpp"

namespace weft::sidecar {

// Returns when the rank closes the transport or ends.
void serve(ipc::SidecarSegment& segment, std::deque<Ferry>& ferries, int eventfd);

}  // namespace weft::sidecar
