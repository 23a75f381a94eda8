// RankState is what an agent knows of one of its ranks. The process that it started may be only a wrapper, such as a
// shell or a debugger, around the member: the process that has joined the job as this rank.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

class Tree;

// "rank 3 (node02, pid 4711)", or without the pid if that is 0.
std::string rank_name(int rank, const std::string& host, pid_t process);

struct RankState {
  int number;
  bool started = false;
  pid_t process = 0;  // 0 before it starts and after it ends, and if another launcher has started it
  bool own_group = false;
  pid_t member = 0;     // the latest, even if it has ended
  int connection = -1;  // to the member, while it lives
  int generations = 0;  // how many members it has had: a script may run one MPI program after another
  bool in_use = false;  // the member uses MPI, or did when it ended
  bool finalized = false;
  bool exiting = false;
  bool aborted = false;
  bool lost = false;  // the latest member has failed, and the job goes on without it

  bool has_member() const { return connection >= 0; }
  bool ended() const { return started && process == 0 && !has_member(); }

  // Reaches the rank's whole process group. A signal from the terminal has already reached mpiexec's own.
  void send_signal(int signal, bool from_terminal = false) const;

  // Tells the root of the fields above.
  void report(Tree& tree) const;

  std::string name() const;
  // What it means that `process` ended with this wait status, unless that is a clean end.
  Failure failure_of(int wait_status) const;
};

std::vector<RankState> states_for(const std::vector<int>& ranks);

}  // namespace weft::launch
