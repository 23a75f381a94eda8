#include "tools/mpiexec/processes/spawn.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {
namespace {

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Program& program, const Variables& own) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : program.environment) {
    if (!own.contains(name)) entries.emplace_back(name).append("=").append(value);
  }
  for (const auto& [name, value] : own) entries.emplace_back(name).append("=").append(value);
  return entries;
}

// The child borrows this process's memory until it executes the program, so it only makes system calls.
struct Child {
  // Returns only if that fails.
  void execute() const {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent) return;
    if (setup.own_group) setpgid(0, 0);
    if (setup.streams.input) dup2(setup.streams.input.get(), STDIN_FILENO);
    if (setup.streams.output) dup2(setup.streams.output.get(), STDOUT_FILENO);
    if (setup.streams.errors) dup2(setup.streams.errors.get(), STDERR_FILENO);
    if (!program.directory.empty() && chdir(program.directory.c_str()) != 0) return;
    if (setup.open_files) setrlimit(RLIMIT_NOFILE, &*setup.open_files);
    // A sandbox may forbid binding, and the job runs without it.
    if (!setup.cpus.empty()) {
      sched_setaffinity(0, setup.cpus.size() * sizeof(long), reinterpret_cast<const cpu_set_t*>(setup.cpus.data()));
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execvpe(program.file.c_str(), arguments.data(), environment.data());
  }

  const Program& program;
  const ProcessSetup& setup;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  pid_t parent = getpid();
  volatile int error = 0;
};

// posix_spawn is as quick, but can set neither a CPU mask nor a signal for the parent's death.
[[gnu::noinline]] pid_t start(Child& child) {
  // NOLINTNEXTLINE(bugprone-unsafe-functions)
  const pid_t process = vfork();
  if (process == 0) {
    child.execute();
    child.error = errno;
    _exit(exit_status::cannot_execute);
  }
  return process;
}

}  // namespace

pid_t spawn(const Program& program, const ProcessSetup& setup) {
  const std::vector<std::string> environment = environment_of(program, setup.variables);
  Child child{program, setup, null_terminated(program.command), null_terminated(environment)};
  const pid_t process = start(child);
  if (process < 0) fail_to_start(program, errno);
  if (child.error != 0) fail_to_start(program, child.error);
  return process;
}

}  // namespace weft::launch
