#include "tools/weft/benchmark_job.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <sstream>

#include "ipc/descriptor.hpp"
#include "kernel/control/words.hpp"
#include "tools/location/location.hpp"

namespace weft::tools {

Command benchmark_command(const std::string& launcher, int ranks, const Command& flags, const std::string& program) {
  Command command;
  for (const std::string_view word : split(launcher, ' ')) {
    if (!word.empty()) command.emplace_back(word);
  }
  if (command.empty()) command.push_back(from_programs("mpiexec"));
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(),
                 {"-n", std::to_string(ranks),
                  program.empty() ? from_programs(WEFT_PROGRAMS_TO_HELPERS "/weft-benchmark") : program});
  return command;
}

Result<> run_benchmark_job(Command command, const std::function<void(const Measurement&)>& take) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail(MPI_ERR_OTHER, "cannot make a pipe: {}", std::strerror(errno));
  const std::unique_ptr<FILE, int (*)(FILE*)> output(fdopen(ends[0], "r"), std::fclose);
  ipc::Descriptor child_end(ends[1]);

  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, child_end.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return fail(MPI_ERR_OTHER, "cannot start \"{}\": {}", command[0], std::strerror(error));
  child_end.reset();

  for (std::array<char, 1024> line; std::fgets(line.data(), line.size(), output.get()) != nullptr;) {
    if (Measurement row; take && std::istringstream(line.data()) >> row.name >> row.size >> row.value >> row.unit) {
      take(row);
    } else {
      std::fputs(line.data(), stderr);
    }
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) return fail(MPI_ERR_OTHER, "the benchmark job failed");
  return {};
}

}  // namespace weft::tools
