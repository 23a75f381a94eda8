// RunningJob is a line to the agent of one of this user's jobs. Jobs are found by their agents' sockets, which the
// system lists, so there is no file to go stale.
#pragma once

#include <string>
#include <vector>

#include "ipc/message.hpp"
#include "kernel/error/result.hpp"
#include "schemas/agent.pb-c.h"

namespace weft::tools {

// Seconds that an agent gets, beyond those that it may wait for its ranks.
constexpr double agent_patience = 5;

struct RunningJob {
  // Each answer must come within `seconds` of the question.
  void ask(const ProtobufCMessage& question, double seconds);
  // A refusal is an error.
  Result<ipc::Unpacked<Weft__Agent__Reply>> next_answer() const;

  pid_t pid = 0;  // of this host's mpiexec, or of its first rank under another launcher
  ipc::Descriptor socket;
  double deadline = 0;
};

// A job's answers: RankStatuses in the order of the ranks, and a JobStatus.
struct JobReport {
  std::vector<ipc::Unpacked<Weft__Agent__Reply>> ranks;
  ipc::Unpacked<Weft__Agent__Reply> job;
};

// The ranks then measure their activity for `watch_seconds`.
Result<JobReport> ask_for_report(RunningJob& job, int watch_seconds = 0);
Error unknown_answer(const RunningJob& job);
// H:MM:SS
std::string running_time(const Weft__Agent__JobStatus& job);

// In the order of their pids.
std::vector<RunningJob> own_jobs();
// The innermost job that the process belongs to.
Result<RunningJob> find_job(pid_t process);

}  // namespace weft::tools
