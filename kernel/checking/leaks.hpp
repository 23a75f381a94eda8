// The checking mode's last word.
#pragma once

namespace weft {

// As MPI ends: warns of the requests that the program still holds.
[[gnu::cold]] void list_leaked_requests();
// In MPI_Finalize: warns of the messages that wait on the world model's communicators, freed or not.
[[gnu::cold]] void list_unreceived_messages();

}  // namespace weft
