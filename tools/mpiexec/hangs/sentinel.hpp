// Sentinel asks the ranks of one MPI job how they wait, and finds out when the job is in deadlock. It sweeps them by
// itself only while every one has said that it is stalled, so a job that works never hears from it.
#pragma once

#include <memory>
#include <optional>

#include "tools/mpiexec/event_loop.hpp"
#include "tools/mpiexec/hangs/findings.hpp"
#include "tools/mpiexec/members/roster.hpp"

namespace weft::launch {

class Sentinel {
 public:
  using Done = std::function<void(const Findings&)>;

  struct Events {
    std::function<bool(int rank)> is_gone;  // its process has ended, or will do no more
    std::function<bool()> has_lodgers;
    std::function<bool()> is_swapping;
    Done deadlock;
    Done standstill;  // that may be none, or that is to be left alone; at most once
  };

  Sentinel(EventLoop& loop, Roster& roster, Events events) : loop_(loop), roster_(roster), events_(std::move(events)) {}
  Sentinel(const Sentinel&) = delete;

  // Before the roster hears of the same.
  void hear(int rank, Roster::Round round, const Weft__Agent__Testimony& testimony);
  void note_use(int rank, bool in_use);

  // Gathers the ranks' accounts. It waits only briefly for one that is stopped.
  void inquire(const Done& done);

 private:
  struct Sweep {
    Done done;
    std::unordered_map<int, Testimony> heard;
  };

  void mark(int rank, bool stalled);
  bool all_stalled() const { return !running_.empty() && unstalled_ == 0; }
  void wake();
  void patrol();
  void judge(const Findings& findings, bool anew);
  void confirm(const Findings& findings);
  void rest();

  void sweep(Step step, Done done);
  void check_on(Roster::Round round, std::size_t heard);
  void conclude(Roster::Round round);
  Testimony without_answer(int rank) const;
  void after(Seconds delay, EventLoop::Handler handler);

  EventLoop& loop_;
  Roster& roster_;
  Events events_;
  std::shared_ptr<void> life_ = std::make_shared<char>();  // timers outlive it
  std::map<Roster::Round, Sweep> sweeps_;

  std::set<int> running_;
  std::set<int> stalled_;
  int unstalled_ = 0;  // of the running
  bool patrolling_ = false;
  std::optional<Findings> latest_;
  bool renewed_ = false;  // collectives have asked their peers again, and all ranks have stayed in their calls since
  int fruitless_ = 0;     // sweeps of the same waits
  bool has_told_ = false;
};

}  // namespace weft::launch
