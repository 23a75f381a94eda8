// Stands between a spawned job's mpiexec and the agent of its parents, which waits for it, signals it, and hears of its
// failure.
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

#include "schemas/agent.pb-c.h"
#include "tools/broker/errands.hpp"
#include "tools/mpiexec/failure.hpp"

namespace weft::broker {
namespace {

namespace exit_status = launch::exit_status;

void tell(const ipc::Connection& agent, const ProtobufCMessage& request) {
  ipc::send_packet(agent.socket.get(), ipc::enclose(weft__agent__request__descriptor, request));
}

ipc::Connection lodge_with(const std::string& address) {
  if (address.empty()) return {};
  ipc::Connection agent = ipc::connect_to(address);
  launch::require(bool(agent.socket), "reach the agent of this job");
  // Signals now come from the agent alone, and not to the rank's process group as well.
  setpgid(0, 0);
  const Weft__Agent__Lodge lodge = WEFT__AGENT__LODGE__INIT;
  tell(agent, lodge.base);
  // The children may use the CPUs of the job, and not just those of the rank.
  cpu_set_t cpus;
  if (agent.peer != 0 && sched_getaffinity(agent.peer, sizeof cpus, &cpus) == 0)
    sched_setaffinity(0, sizeof cpus, &cpus);
  return agent;
}

pid_t start(Words command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t process = 0;
  errno = posix_spawn(&process, arguments[0], &actions, &attributes, arguments.data(), environ);
  launch::require(errno == 0, "start mpiexec");
  posix_spawn_file_actions_destroy(&actions);
  return process;
}

std::string describe_false_start(int status) {
  switch (status) {
    case 0: return "the children have ended without calling MPI_Init";
    case exit_status::not_found: return "the command was not found";
    case exit_status::cannot_execute: return "the command cannot be executed";
    case exit_status::bad_usage:
      return "the children have failed, or mpiexec has refused a hint. Its message is on stderr";
    default: return fmt::format("the children have failed with status {} before they were connected", status);
  }
}

}  // namespace

void spawn(Words words) {
  // The program may have ignored it, which would lose the status.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t all;
  sigfillset(&all);
  const ipc::Descriptor signals(signalfd(-1, &all, SFD_CLOEXEC));
  launch::require(bool(signals), "watch for signals");
  const ipc::Connection agent = lodge_with(words[0]);
  const pid_t launcher = start(words.subspan(1));

  bool connected = false;
  int wait_status = 0;
  std::array<pollfd, 2> sources{{{rank_socket(), POLLIN, 0}, {signals.get(), POLLIN, 0}}};
  // The rank's word comes before the children can have left MPI_Init, and so is read before their end.
  while (poll(sources.data(), sources.size(), -1) > 0 || errno == EINTR) {
    signalfd_siginfo signal{};
    if (sources[0].revents != 0) {
      connected = !ipc::receive_packet(rank_socket(), ipc::Wait::yes).bytes.empty();
      if (!connected) kill(launcher, SIGTERM);
      sources[0].fd = -1;
    } else if (read(signals.get(), &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD) {
      if (agent.socket) kill(launcher, static_cast<int>(signal.ssi_signo));
    } else if (waitpid(launcher, &wait_status, WNOHANG) == launcher) {
      break;
    }
  }
  const int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : exit_status::killed_by(WTERMSIG(wait_status));
  if (!connected) throw launch::Failure{status, describe_false_start(status)};
  if (status == 0) return;
  Weft__Agent__Abort failure = WEFT__AGENT__ABORT__INIT;
  failure.status = status;
  failure.reason = ipc::bytes_field("a job that was spawned from this one has failed");
  tell(agent, failure.base);
}

}  // namespace weft::broker
