#include "tools/mpiexec/processes/open_files.hpp"

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/tree/addresses.hpp"

namespace weft::launch {

rlimit raise_open_files() {
  rlimit inherited{};
  require(getrlimit(RLIMIT_NOFILE, &inherited) == 0, "read the limit on open files");
  const rlimit raised{inherited.rlim_max, inherited.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return inherited;
}

void check_open_files(const rlimit& limit, int ranks, int files_per_rank, int others) {
  constexpr rlim_t own_files = 16;
  const rlim_t needed = own_files + others + rlim_t(ranks) * files_per_rank;
  if (needed <= limit.rlim_max) return;
  throw Failure{exit_status::failed,
                fmt::format("{} ranks need {} open files, but the hard limit is {} on {}. Raise it with ulimit -Hn",
                            ranks, needed, limit.rlim_max, host_name())};
}

}  // namespace weft::launch
