// RunningJob is a line to the agent of one of this user's jobs. Jobs are found by their agents' sockets, which the
// system lists, so there is no file to go stale.
#pragma once

#include <string>
#include <vector>

#include "ipc/message.hpp"
#include "kernel/error/result.hpp"
#include "schemas/agent.pb-c.h"

namespace weft::tools {

struct RunningJob {
  // Each answer must come within `seconds` of the question.
  void ask(const ProtobufCMessage& question, double seconds);
  // A refusal is an error.
  Result<ipc::Unpacked<Weft__Agent__Reply>> next_answer() const;

  pid_t pid = 0;  // of this host's mpiexec, or of its first rank under another launcher
  ipc::Descriptor socket;
  double deadline = 0;
};

// In the order of their pids.
std::vector<RunningJob> own_jobs();
// The innermost job that the process belongs to.
Result<RunningJob> find_job(pid_t process);

}  // namespace weft::tools
