// Carries out a collective read or write through aggregators, which join the ranks' short runs into long ones.
#pragma once

#include "plugins/io/posix/division.hpp"
#include "plugins/io/posix/failure.hpp"
#include "plugins/io/posix/passage.hpp"

namespace weft::posix {

// Gives the bytes moved, which count only if the outcome is good on all ranks. A rank whose outcome is not good goes on
// answering the others, with nothing.
Bytes move_in_two_phases(const Passage& passage, std::span<const Footprint> footprints, const Division& division,
                         weft_team& team, Outcome& outcome);

}  // namespace weft::posix
