#include "tools/mpiexec/processes/guardian.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/processes/process_tree.hpp"

namespace weft::launch {
namespace {

constexpr std::array ending_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGXCPU};
constexpr std::array other_signals{SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT, SIGCHLD};

int guardian_death_signal() { return SIGRTMIN; }

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

sigset_t handled_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : ending_signals) sigaddset(&signals, signal);
  for (const int signal : other_signals) sigaddset(&signals, signal);
  if (is_ignored(SIGHUP)) sigdelset(&signals, SIGHUP);  // by nohup
  return signals;
}

// Lets a blocked signal do to this process what it does by default.
void suffer(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

// Returns the agent's wait status, and whether Ctrl-C was typed.
std::pair<int, bool> relay_signals(pid_t agent, const sigset_t& signals) {
  bool interrupted = false;
  for (siginfo_t signal{};;) {
    if (sigwaitinfo(&signals, &signal) < 0) continue;
    if (signal.si_signo == SIGCHLD) {
      if (int status = 0; waitpid(agent, &status, WNOHANG) == agent) return {status, interrupted};
      continue;
    }
    const bool from_terminal = signal.si_code == SI_KERNEL && signal.si_signo != SIGALRM && signal.si_signo != SIGHUP;
    interrupted |= from_terminal && signal.si_signo == SIGINT;
    sigqueue(agent, signal.si_signo, {.sival_int = from_terminal});
    if (signal.si_signo == SIGTSTP) {
      suffer(SIGTSTP);
      // With no shell to resume it, a process does not stop, and so is never sent SIGCONT.
      raise(SIGCONT);
    }
  }
}

[[noreturn]] void guard(pid_t agent, const sigset_t& signals, const std::vector<pid_t>& inherited_children) {
  const auto [status, interrupted] = relay_signals(agent, signals);
  kill_descendants(inherited_children);
  if (WIFSIGNALED(status)) {
    throw Failure{exit_status::killed_by(WTERMSIG(status)),
                  fmt::format("the job's agent (pid {}) was killed by {}", agent, describe_signal(WTERMSIG(status)))};
  }
  // A shell leaves its loop or script only if the command died of the interrupt.
  if (interrupted) suffer(SIGINT);
  _exit(WEXITSTATUS(status));
}

}  // namespace

void fork_agent() {
  const sigset_t signals = handled_signals();
  sigset_t blocked = signals;
  // Blocked, these let a write to a closed pipe or a full file fail, and one from the background succeed.
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGTTOU, guardian_death_signal()}) sigaddset(&blocked, signal);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  // Ranks must get what is forwarded, even if a shell has started mpiexec with some of it ignored.
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT}) std::signal(signal, SIG_DFL);

  // After `mpiexec > >(tee log)`, tee is a child of this process, and no part of the job.
  const std::vector<pid_t> inherited_children = children();
  const pid_t guardian = getpid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t agent = fork();
  require(agent >= 0, "start the job's agent");
  if (agent > 0) guard(agent, signals, inherited_children);

  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, "weft-agent");  // so that `killall -9 mpiexec` leaves it to clean up
  prctl(PR_SET_PDEATHSIG, guardian_death_signal());
  if (getppid() != guardian) _exit(exit_status::failed);
}

void leave_guardians_group() { setpgid(0, 0); }

SignalQueue::SignalQueue() {
  sigset_t signals = handled_signals();
  sigaddset(&signals, guardian_death_signal());
  queue_.reset(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  require(bool(queue_), "watch for signals");
}

std::optional<Signal> SignalQueue::next() {
  signalfd_siginfo signal{};
  if (read(queue_.get(), &signal, sizeof signal) != sizeof signal) return std::nullopt;
  const int number = signal.ssi_signo;
  return Signal{number, signal.ssi_code == SI_QUEUE && signal.ssi_int != 0, number == guardian_death_signal()};
}

bool ends_job(int signal) { return std::ranges::count(ending_signals, signal) > 0; }

}  // namespace weft::launch
