#include "tools/mpiexec/process_tree.hpp"

#include <dirent.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

bool can_wait_for(idtype_t kind, pid_t process) {
  siginfo_t ignored{};
  return waitid(kind, process, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

struct Standing {
  char state = 0;
  pid_t parent = 0;
};

// The file reads "PID (NAME) STATE PARENT ...", and the name may hold any character.
Standing standing_of(pid_t process) {
  const std::string status = read_system_file(fmt::format("/proc/{}/stat", process));
  const std::size_t name_end = status.rfind(')');
  Standing standing;
  if (name_end != std::string::npos) std::sscanf(&status[name_end], ") %c %d", &standing.state, &standing.parent);
  return standing;
}

}  // namespace

pid_t parent_of(pid_t process) { return standing_of(process).parent; }

bool is_stopped(pid_t process) {
  const char state = standing_of(process).state;
  return state == 'T' || state == 't';
}

bool has_children() { return can_wait_for(P_ALL, 0); }

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  if (!has_children()) return found;
  const std::unique_ptr<DIR, int (*)(DIR*)> processes(opendir("/proc"), closedir);
  while (const dirent* entry = processes ? readdir(processes.get()) : nullptr) {
    const pid_t process = std::atoi(entry->d_name);
    if (process > 0 && can_wait_for(P_PID, process)) found.push_back(process);
  }
  return found;
}

// Only children are killed, since no other process can take their ids. Their own children come in the next round.
void kill_descendants(const std::vector<pid_t>& spared) {
  for (bool killed = true; killed;) {
    std::vector<pid_t> victims = children();
    std::erase_if(victims,
                  [&](pid_t child) { return std::ranges::count(spared, child) > 0 || kill(child, SIGKILL) != 0; });
    for (const pid_t victim : victims) waitpid(victim, nullptr, 0);
    killed = !victims.empty();
  }
}

bool descends_from(pid_t process, pid_t ancestor) {
  while (process > 0 && process != ancestor) process = parent_of(process);
  return process > 0;
}

}  // namespace weft::launch
