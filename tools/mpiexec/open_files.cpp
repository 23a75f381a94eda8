#include "tools/mpiexec/open_files.hpp"

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

rlimit reserve_open_files(int ranks, int files_per_rank) {
  constexpr rlim_t own_files = 16;
  rlimit inherited{};
  require(getrlimit(RLIMIT_NOFILE, &inherited) == 0, "read the limit on open files");
  const rlim_t needed = own_files + rlim_t(ranks) * files_per_rank;
  if (needed > inherited.rlim_max) {
    throw Failure{exit_status::failed,
                  fmt::format("{} ranks need {} open files, but the hard limit is {}. Raise it with ulimit -Hn", ranks,
                              needed, inherited.rlim_max)};
  }
  const rlimit raised{inherited.rlim_max, inherited.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return inherited;
}

}  // namespace weft::launch
