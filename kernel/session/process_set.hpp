// Process sets are the named sets of processes from which a session makes its first groups.
#pragma once

#include <span>
#include <string_view>

#include "kernel/group/group.hpp"

namespace weft {

// The job has been joined.
Members whole_job();
Members this_process();

struct ProcessSet {
  std::string_view name;
  Members (*members)();
};

std::span<const ProcessSet> process_sets();
Result<Members> members_of_process_set(std::string_view name);

}  // namespace weft
