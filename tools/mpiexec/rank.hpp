// RankState is what the agent knows of one rank. The process that it started may be only a wrapper, such as a shell or
// a debugger, around the member: the process that has joined the job as this rank.
#pragma once

#include <sys/types.h>

#include <string>

#include "tools/mpiexec/failure.hpp"

namespace weft::launch {

// "rank 3 (node02, pid 4711)", or without the pid if that is 0.
std::string rank_name(int rank, pid_t process);

struct RankState {
  int number;
  pid_t process = 0;  // 0 before it starts and after it ends
  bool own_group = false;
  pid_t member = 0;     // the latest, even if it has ended
  int connection = -1;  // to the member, while it lives
  int generations = 0;  // how many members it has had: a script may run one MPI program after another
  bool in_use = false;  // the member uses MPI, or did when it ended

  bool has_member() const { return connection >= 0; }
  bool ended() const { return process == 0 && !has_member(); }

  // Reaches the rank's whole process group. A signal from the terminal has already reached mpiexec's own.
  void send_signal(int signal, bool from_terminal = false) const;

  std::string name() const;
  // What it means that `process` ended with this wait status, unless that is a clean end.
  Failure failure_of(int wait_status) const;
};

}  // namespace weft::launch
