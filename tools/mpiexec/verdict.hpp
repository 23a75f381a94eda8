// Verdict decides, on the root, when and how the job ends, and directs all agents accordingly.
#pragma once

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/members/census.hpp"

namespace weft::launch {

using FailureKind = Weft__Tree__Failure__Kind;

// From any agent. `rank` is the one whose end it tells of.
void report_failure(Tree& tree, const Failure& failure, FailureKind kind = WEFT__TREE__FAILURE__KIND__FATAL,
                    int rank = -1);

class Verdict {
 public:
  struct Terms {
    Seconds grace;  // that ranks get to act on a signal
    std::function<void(const std::string&)> print;
    std::function<void()> out_of_patience;  // the job must end now, even if its output is lost
    bool spawned = false;                   // its parents outlive their ranks, and judge whether any of the family has
  };

  Verdict(EventLoop& loop, Tree& tree, Census& census, Terms terms);
  Verdict(const Verdict&) = delete;

  // Only the first counts.
  const std::optional<Failure>& failure() const { return failure_; }
  void record(Failure failure);
  // Ends the job on request, with a signal that the ranks get the grace time to act on.
  void interrupt(Failure failure, int signal, bool from_terminal = false);
  void signal_ranks(int signal, bool from_terminal = false);
  void end_at_once();
  // For the user, unless the job is ending anyway.
  void notice(const std::string& text) const;

 private:
  void hear(const Weft__Tree__Failure& report);
  void fail(Failure failure);
  void follow(const Census::RankFacts& rank);
  // Looks, while some ranks have ended and others have not, for a job that can no longer end by itself.
  void review(bool was_stuck);
  std::optional<Failure> find_deserter() const;
  void direct(Weft__Tree__Directive__Kind kind, int signal = 0, bool from_terminal = false);
  // Tells whether the job was not ending yet.
  bool halt();
  void close();

  EventLoop& loop_;
  Tree& tree_;
  const Census& census_;
  Terms terms_;
  std::optional<Failure> failure_;
  std::optional<int> lost_;           // this rank failed first, but its wait status may yet tell how
  std::optional<Failure> tolerated_;  // the first that the job has outlived
  std::optional<Clock::time_point> interrupted_;
  bool has_survivor_ = false;
  bool reviewing_ = false;
  bool released_ = false;
  bool ending_ = false;
  bool closed_ = false;
};

}  // namespace weft::launch
