// Makes all ranks of a team end a collective step in the same way.
#pragma once

#include "plugins/io/posix/failure.hpp"

namespace weft::posix {

// Returns on no rank before all have called it. If any has failed, those throw their own failures, and the others that
// of the first. Otherwise all throw MPI_ERR_NOT_SAME, naming `subject`, unless they have given one `value`.
void agree(weft_team& team, const Outcome& outcome, std::int64_t value = 0, const char* subject = "");

// The step of rank 0 alone, followed by an agreement.
template <class Step>
void lead(weft_team& team, Step step) {
  Outcome outcome;
  if (team.rank == 0) outcome.attempt(step);
  agree(team, outcome);
}

}  // namespace weft::posix
