// Makes a wire to a Gate.
#pragma once

#include "tools/mpiexec/tree/card.hpp"
#include "tools/mpiexec/tree/handshake.hpp"

namespace weft::launch {

// Runs the loop until one of the card's addresses has answered with the proof. Throws a Failure if none does.
std::shared_ptr<Wire> dial(EventLoop& loop, const Card& card, Seconds patience, const Identity& identity = {});

}  // namespace weft::launch
