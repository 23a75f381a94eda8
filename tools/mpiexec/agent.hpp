// Agent runs this node's ranks from start to end, and decides how the job has ended.
#pragma once

#include <sys/resource.h>

#include "tools/mpiexec/console.hpp"
#include "tools/mpiexec/guardian.hpp"
#include "tools/mpiexec/server.hpp"

namespace weft::launch {

class Agent {
 public:
  Agent(const Options& options, Plan& plan);

  // Returns the exit status, once no process of the job is left and its output is written.
  int run();

 private:
  void start_ranks();
  void start_rank(RankState& rank);
  void step();
  void kill_leftovers();
  void drain_output();

  void handle_signal(const Signal& signal);
  void reap();
  void process_ended(RankState& rank, int wait_status);
  void member_lost(RankState& rank);
  // Looks, while some ranks have ended and others have not, for a job that can no longer end by itself.
  void review(bool was_stuck);
  std::optional<Failure> find_deserter() const;

  // Only the first failure counts.
  void record(Failure failure);
  void fail(Failure failure);
  // Ends the job on request, with a signal that the ranks get the grace time to act on.
  void interrupt(Failure failure, const Signal& signal);
  void signal_ranks(int signal, bool from_terminal = false) const;

  const Options& options_;
  Plan& plan_;
  EventLoop loop_;
  SignalQueue signals_;
  Console console_;
  std::vector<RankState> ranks_;
  Server server_;
  rlimit inherited_open_files_;

  int started_ = 0;
  std::unordered_map<pid_t, RankState*> running_;
  bool childless_ = false;
  bool reviewing_ = false;

  std::optional<Failure> failure_;
  const RankState* lost_ = nullptr;  // it failed first, but its wait status may yet tell how
  bool ending_ = false;
  std::optional<Clock::time_point> interrupted_;
  bool out_of_time_ = false;     // kill what is left
  bool forsake_output_ = false;  // and do not wait for a stalled reader either
};

}  // namespace weft::launch
