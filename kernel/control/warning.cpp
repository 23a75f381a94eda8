#include "kernel/control/warning.hpp"

#include <cstdio>
#include <cstdlib>

namespace weft {

void warn(std::string_view message) {
  std::fprintf(stderr, "weft: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

void warn_for_job(std::string_view message) {
  // From the launcher's variable, since MPI_T reads the settings before the process has joined its job.
  const char* rank = std::getenv("PMI_RANK");
  if (rank == nullptr) rank = std::getenv("PMIX_RANK");
  if (rank == nullptr || std::string_view(rank) == "0") warn(message);
}

}  // namespace weft
