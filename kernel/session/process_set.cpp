#include "kernel/session/process_set.hpp"

#include <array>

#include "kernel/control/job.hpp"
#include "kernel/control/words.hpp"

namespace weft {

Members whole_job() { return {{joined_job()->self.job, Rank{0}}, 1, joined_job()->size}; }

Members this_process() { return {joined_job()->self, 1, 1}; }

std::span<const ProcessSet> process_sets() {
  static constexpr std::array sets{ProcessSet{"mpi://WORLD", whole_job}, ProcessSet{"mpi://SELF", this_process}};
  return sets;
}

Result<Members> members_of_process_set(std::string_view name) {
  for (const ProcessSet& set : process_sets()) {
    // The names are URIs, and programs write "mpi://world" too.
    if (lower_case(set.name) == lower_case(name)) return set.members();
  }
  return fail(MPI_ERR_ARG, "there is no process set \"{}\"; MPI_Session_get_nth_pset lists them", name);
}

}  // namespace weft
