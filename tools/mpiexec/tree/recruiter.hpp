// Recruiter starts other hosts' agents: each of this one's children through a remote shell, or all of them from the
// root through one srun. A new agent prints its card, which tells its parent whom to let in, and so needs no secret or
// stdin.
#pragma once

#include <sys/resource.h>

#include <list>
#include <set>

#include "tools/mpiexec/plan/briefing.hpp"
#include "tools/mpiexec/plan/program.hpp"
#include "tools/mpiexec/tree/reception.hpp"

namespace weft::launch {

// The new agent's part.
void announce(const Card& card);

class Recruiter {
 public:
  Recruiter(EventLoop& loop, Tree& tree, const Options& options, const Briefing& briefing);
  Recruiter(const Recruiter&) = delete;

  // Throws a Failure if a command cannot run. Later failures are reported to the root.
  void start(const rlimit& open_files);
  // All hosts have arrived, or the job is ending. From now on only the tree tells of them.
  void stop();
  void child_left(int child) { left_.insert(child); }
  // Asks the commands to end that will not do so by themselves, since their agents have not left in good order.
  void recall() const;

  std::vector<pid_t> processes() const;
  // The process need not be one of these.
  void process_ended(pid_t process, int wait_status);

 private:
  struct Command {
    std::vector<int> hosts;
    std::string name;
    pid_t process = 0;
    ipc::Descriptor output;
    ipc::Descriptor errors;
    std::string line;  // of output, unfinished
    std::string last_errors;
  };

  void run(const Program& program, std::vector<int> hosts, const rlimit& open_files);
  void read(ipc::Descriptor& stream, std::string& text);
  void read_cards(Command& command);
  void read_errors(Command& command);
  void give_up(Command& command, const std::string& cause);

  EventLoop& loop_;
  Tree& tree_;
  const Options& options_;
  const Briefing& briefing_;
  Reception reception_;
  std::list<Command> commands_;
  std::map<std::string, int> unheard_;  // srun's hosts, by their first names
  std::set<int> left_;
  bool stopped_ = false;
};

}  // namespace weft::launch
