// Job is this process's place in its job, as its node's agent told it, and its line to that agent.
#pragma once

#include <sys/types.h>

#include <array>
#include <span>
#include <string_view>

#include "kernel/error/result.hpp"
#include "kernel/group/process.hpp"
#include "schemas/distribution.hpp"

namespace weft {

// Random, known to the job's processes alone, and never to be sent or shown. All zero in a job of one node.
using JobSecret = std::array<std::uint8_t, 32>;

struct Job {
  bool spans_nodes() const { return local_size < size; }
  // Nodes are numbered from 0, in the order of their ranks.
  int node_of(Rank rank) const { return distribution.node_of(number(rank)); }
  bool is_local(Rank rank) const { return node_of(rank) == node_of(self.rank); }

  ProcessName self;
  int size;
  Distribution distribution;          // held once a node
  std::span<const Rank> local_ranks;  // in order, but not always consecutive
  int local_size;
  int application;  // which of the programs of `mpiexec a : b` this is
  int universe_size;
  bool crowded;       // the machine's ranks outnumber the cores that its mask and quota let them use
  pid_t agent;        // an ancestor of all the node's ranks; 0 without a launcher
  int node_segment;   // a memfd that the node's ranks share and size themselves
  Bytes node_header;  // what the agent has written at its start; the rest is empty at first
  int agent_socket;   // -1 without a launcher
  JobSecret secret;
  bool several_hosts;  // otherwise its nodes are parts of one machine
  bool tolerant;       // it outlives a rank that fails
};

// Joins the job, or makes a job of one if there is no launcher. Later calls give the same answer.
Result<const Job*> join_job();
// Null until join_job has succeeded.
const Job* joined_job();

// Tells the agent whether MPI is in use here. A process that exits while it is has failed.
void report_in_use(bool in_use);
// Tells it that this process will never use MPI again, though it lingers.
void report_exit();
// Answers what the agent has sent. The service thread calls it when agent_socket is readable.
void serve_agent();
// Flushes the program's output and ends every rank of the job. `reason` is the one message that the user sees.
[[noreturn]] void abort_job(int status, std::string_view reason);
// The same for this rank alone, in a job that outlives it.
[[noreturn]] void fail_alone(int status, std::string_view reason);

}  // namespace weft
