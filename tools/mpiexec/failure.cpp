#include "tools/mpiexec/failure.hpp"

#include <cerrno>
#include <cstring>

namespace weft::launch {

void require(bool succeeded, const char* action) {
  if (!succeeded) throw Failure{exit_status::failed, fmt::format("cannot {}: {}", action, std::strerror(errno))};
}

std::string describe_signal(int signal) { return fmt::format("signal {} ({})", signal, strsignal(signal)); }

}  // namespace weft::launch
