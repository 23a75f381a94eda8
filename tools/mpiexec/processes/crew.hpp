// Crew starts this host's ranks, follows their processes, and tells the root how each has ended.
#pragma once

#include "tools/mpiexec/members/server.hpp"
#include "tools/mpiexec/plan/plan.hpp"
#include "tools/mpiexec/processes/vigil.hpp"
#include "tools/mpiexec/streams/console.hpp"

namespace weft::launch {

class Crew {
 public:
  struct Means {
    Console& console;
    Hardware& hardware;
    rlimit open_files;              // that the ranks get
    ipc::Descriptor input;          // for rank 0; without it, that rank keeps the agent's stdin
    std::function<void()> changed;  // what is_done() or the server's has_lodgers() say may have
  };

  // Throws a Failure if the ranks cannot run. They start from the loop.
  Crew(EventLoop& loop, Tree& tree, const Options& options, JobShape shape, Means means);
  Crew(const Crew&) = delete;

  Server& server() { return server_; }
  const Server& server() const { return server_; }
  // Whether no rank's process runs, or is going to.
  bool is_done() const { return running_.empty() && (halted_ || started_ == plan_.size()); }
  void halt() { halted_ = true; }
  // The process need not be a rank's.
  void process_ended(pid_t process, int wait_status);
  // Hears the ranks' last words first. Whoever calls this reaps the processes.
  void kill_ranks();

 private:
  void start_ranks();
  void start_rank(int index);
  // For a job that outlives its ranks. Says whether it has dealt with the end of this one's process.
  bool tolerate(RankState& rank, int wait_status);

  EventLoop& loop_;
  Tree& tree_;
  JobShape shape_;
  Means means_;
  Plan plan_;
  std::vector<RankState> ranks_;
  std::string address_;
  Server server_;
  std::unordered_map<pid_t, RankState*> running_;
  int started_ = 0;
  bool halted_ = false;
  std::optional<Vigil> vigil_;  // only in a job that outlives its ranks
};

}  // namespace weft::launch
