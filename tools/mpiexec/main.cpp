// mpiexec starts a job on this host and sees it to its end.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "tools/mpiexec/agent.hpp"
#include "tools/mpiexec/settings.hpp"

namespace weft::launch {
namespace {

// Otherwise a pipe or socket could get the number of a stream that mpiexec was started without.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) require(open("/dev/null", O_RDWR) == stream, "open /dev/null");
  }
}

int launch(std::span<const char* const> arguments) {
  fill_closed_streams();
  const Options options = parse_options(arguments);
  if (!options.answer.empty()) return std::fputs(options.answer.c_str(), stdout) < 0;
  Plan plan(options);
  fork_agent();
  check_settings(options);
  return Agent(options, plan).run();
}

}  // namespace
}  // namespace weft::launch

int main(int count, char** arguments) {
  try {
    return weft::launch::launch({arguments + 1, arguments + count});
  } catch (const weft::launch::Failure& failure) {
    std::fputs(failure.line().c_str(), stderr);
    return failure.status;
  }
}
