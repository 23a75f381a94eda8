#include "tools/mpiexec/processes/rank.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tools/mpiexec/tree/addresses.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {

void RankState::send_signal(int signal, bool from_terminal) const {
  if (!own_group && from_terminal) return;
  const bool to_group = own_group && process != 0;
  if (process != 0) kill(to_group ? -process : process, signal);
  const bool member_reached = member == process || (to_group && getpgid(member) == process);
  if (has_member() && member != 0 && !member_reached) kill(member, signal);
}

void RankState::report(Tree& tree) const {
  Weft__Tree__RankNews news = WEFT__TREE__RANK_NEWS__INIT;
  news.rank = number;
  news.process = process;
  news.member = member;
  news.generations = generations;
  news.in_use = in_use;
  news.exiting = exiting;
  news.ended = ended();
  tree.send(Tree::root, news.base);
}

std::vector<RankState> states_for(const std::vector<int>& ranks) {
  std::vector<RankState> states;
  states.reserve(ranks.size());
  for (const int number : ranks) states.push_back({number});
  return states;
}

std::string rank_name(int rank, const std::string& host, pid_t process) {
  return fmt::format("rank {} ({}{})", rank, host, process == 0 ? "" : fmt::format(", pid {}", process));
}

std::string RankState::name() const {
  return rank_name(number, host_name(), in_use || (lost && member != 0) || process == 0 ? member : process);
}

Failure RankState::failure_of(int wait_status) const {
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    return {exit_status::killed_by(signal), fmt::format("{} was killed by {}{}", name(), describe_signal(signal),
                                                        signal == SIGKILL ? ". Did the host run out of memory?" : "")};
  }
  const int status = WEXITSTATUS(wait_status);
  return {status == 0 ? exit_status::failed : status,
          fmt::format("{} exited with status {}{}", name(), status,
                      in_use || (lost && member != 0 && !finalized) ? " without calling MPI_Finalize" : "")};
}

}  // namespace weft::launch
