#include "tools/mpiexec/plan/settings.hpp"

#include <sys/wait.h>

#include "tools/location/location.hpp"
#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/processes/spawn.hpp"

namespace weft::launch {

void check_settings(const Options& options) {
  if (options.settings.empty()) return;
  Application check{.command = {tools::from_programs("weft"), "check"}};
  for (const auto& [name, value] : options.settings) check.command.emplace_back(name).append("=").append(value);
  const pid_t process = spawn(prepare_program(check, {.variables = options.variables}), {});
  int status = 0;
  require(waitpid(process, &status, 0) == process, "check the settings");
  if (status != 0) throw Failure{exit_status::bad_usage};  // it has said why
}

}  // namespace weft::launch
