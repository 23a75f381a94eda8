#include "kernel/host/sidecar_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>

#include "ipc/blocked_signals.hpp"
#include "ipc/sidecar_segment.hpp"
#include "kernel/control/installation.hpp"
#include "kernel/control/setting_registry.hpp"
#include "kernel/host/environment.hpp"
#include "kernel/host/kept_files.hpp"
#include "kernel/host/services.hpp"
#include "schemas/layout.h"

// The C library's clone, under the name that sanitizers and profilers do not take for a fork.
extern "C" int __clone(int (*run)(void*), void* stack, int flags, void* argument, ...);

namespace weft {
namespace {

// A child that executes a program always ends with SIGCHLD. So a go-between, which does not and can end silently,
// starts the sidecar and leaves it to be adopted. Both borrow this process's memory, so they only make system calls.
struct Launch {
  struct alignas(64) Stack {
    std::array<std::byte, 32 << 10> bytes;
  };

  int socket;
  const char* program;
  char* const* arguments;
  char* const* environment;
  Tie tie;
  pid_t sidecar = -1;
  int error = 0;
  Stack stacks[2];
};

__attribute__((no_sanitize("address", "thread"))) int become_sidecar(void* argument) {
  auto& launch = *static_cast<Launch*>(argument);
  // Unlike a parent's death signal, this one does not come when only the starting thread ends.
  if (launch.tie == Tie::tight) {
    syscall(SYS_fcntl, launch.socket, F_SETOWN, syscall(SYS_getpid));
    syscall(SYS_fcntl, launch.socket, F_SETSIG, SIGKILL);
    syscall(SYS_fcntl, launch.socket, F_SETFL, O_ASYNC);
  }
  syscall(SYS_dup3, launch.socket, ipc::sidecar_socket, 0);
  syscall(SYS_fcntl, ipc::sidecar_socket, F_SETFD, 0);
  syscall(SYS_execve, launch.program, launch.arguments, launch.environment);
  launch.error = errno;
  return EXIT_FAILURE;
}

__attribute__((no_sanitize("address", "thread"))) int go_between(void* argument) {
  auto& launch = *static_cast<Launch*>(argument);
  launch.sidecar = __clone(become_sidecar, &launch.stacks[1] + 1, CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
  if (launch.sidecar < 0) launch.error = errno;
  return 0;
}

}  // namespace

Result<std::string> sidecar_orders(const Plugin& plugin) {
  keep_file(plugin.library);  // for the sidecar that replaces this one
  std::string orders = kept_file(plugin.library) + '\0' + plugin.name + '\0';
  const auto add = [&](const Setting& setting) {
    orders += setting.name + '\0' + std::to_string(setting.number) + '\0' + setting.text + '\0';
  };
  for (const Setting& declared : plugin.settings) add(value_of(declared));
  for (const Setting& setting : WEFT_TRY(all_settings())) add(setting);
  if (orders.size() >= sizeof(ipc::SidecarSegment::orders)) return fail(MPI_ERR_OTHER, "the settings are too long");
  return orders;
}

Result<pid_t> start_sidecar(const Plugin& plugin, int socket, const char* mode) {
  return start_helper({"weft-sidecar", title(plugin).c_str(), mode}, environment_for(plugin).data(), socket,
                      Tie::tight);
}

Result<pid_t> start_helper(std::vector<const char*> arguments, char* const* environment, int socket, Tie tie) {
  const std::string program = installed_program(WEFT_LIBRARY_TO_HELPERS, arguments[0]);
  // A later release of the helper may not understand this rank.
  const std::string file = kept_file(program);
  if (file == program) keep_file(program);
  arguments[0] = program.c_str();
  arguments.push_back(nullptr);
  // Shared, because Valgrind gives each child a copy of all else.
  void* const memory = mmap(nullptr, sizeof(Launch), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return fail(MPI_ERR_NO_MEM, "there is no memory to start {}", program);
  const auto unmap = [](Launch* mapped) { munmap(mapped, sizeof(Launch)); };
  const std::unique_ptr<Launch, decltype(unmap)> launch(new (memory) Launch);
  launch->socket = socket;
  launch->program = file.c_str();
  launch->arguments = const_cast<char* const*>(arguments.data());
  launch->environment = environment;
  launch->tie = tie;

  // None of the program's handlers may run on the borrowed memory.
  const ipc::BlockedSignals blocked;
  const pid_t between = __clone(go_between, &launch->stacks[0] + 1, CLONE_VM | CLONE_VFORK, launch.get());
  if (between < 0) launch->error = errno;
  if (between > 0) waitpid(between, nullptr, __WCLONE);
  if (launch->error != 0) return fail(MPI_ERR_OTHER, "cannot start {}: {}", program, strerrordesc_np(launch->error));
  return launch->sidecar;
}

}  // namespace weft
