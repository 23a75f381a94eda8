// What swaps of every kind of plugin have in common: reading the ranks' answers, and the words for the user.
#pragma once

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/members/roster.hpp"

namespace weft::launch {

// Names the lowest rank that has failed. Empty if none has.
std::string first_failure(const Roster& roster, std::vector<Answer> answers);
// Those that all offer, in the order of the lowest rank.
std::vector<std::string> common_choices(const std::vector<Answer>& offers);

void tell_swapped(Recipient& asker, const std::string& former, const std::string& present, int ranks);
std::string still_queued(Seconds patience);
std::string no_answer(const Roster& roster, const std::set<int>& silent, Seconds patience);
std::string switched_without(const std::string& no_answer, const std::string& present);

}  // namespace weft::launch
