#include "tools/mpiexec/processes/process_tree.hpp"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "ipc/system_file.hpp"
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
  const std::string status = ipc::read_system_file(fmt::format("/proc/{}/stat", process));
  const std::size_t name_end = status.rfind(')');
  Standing standing;
  if (name_end != std::string::npos) std::sscanf(&status[name_end], ") %c %d", &standing.state, &standing.parent);
  return standing;
}

// The file reads "SIZE RESIDENT ...", in pages, and has zeroes for a thread that has no memory any more.
struct Pages {
  long size = -1;
  long resident = 0;
};

Pages pages_of(const std::string& folder) {
  Pages pages;
  std::sscanf(ipc::read_system_file(folder + "/statm").c_str(), "%ld %ld", &pages.size, &pages.resident);
  return pages;
}

}  // namespace

pid_t parent_of(pid_t process) { return standing_of(process).parent; }

bool is_stopped(pid_t process) {
  const char state = standing_of(process).state;
  return state == 'T' || state == 't';
}

std::int64_t resident_bytes(pid_t process) {
  return pages_of(fmt::format("/proc/{}", process)).resident * sysconf(_SC_PAGESIZE);
}

bool has_let_go_of_memory(pid_t process) {
  const std::string folder = fmt::format("/proc/{}", process);
  if (pages_of(folder).size != 0) return false;
  // The first thread may just have ended before the others.
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir((folder + "/task").c_str()), closedir);
  while (const dirent* entry = threads ? readdir(threads.get()) : nullptr) {
    if (entry->d_name[0] != '.' && pages_of(fmt::format("{}/task/{}", folder, entry->d_name)).size > 0) return false;
  }
  return threads != nullptr;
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
