// Agent runs one host's part of a job that mpiexec starts, from the start of the agents below it to their end.
#pragma once

#include "tools/mpiexec/head.hpp"
#include "tools/mpiexec/plan/mapping.hpp"
#include "tools/mpiexec/processes/crew.hpp"
#include "tools/mpiexec/processes/guardian.hpp"
#include "tools/mpiexec/streams/input.hpp"
#include "tools/mpiexec/tree/recruiter.hpp"

namespace weft::launch {

class Agent {
 public:
  // The tree must have its shape. Only the root has a mapping, and its briefing need not tell of the surroundings.
  Agent(EventLoop& loop, Tree& tree, const Options& options, Briefing briefing, const Mapping* mapping = nullptr);
  Agent(const Agent&) = delete;

  // Returns once no process of the job is left here or below, and their output has been passed on. On the root it gives
  // the job's exit status.
  int run();

 private:
  void lead(const Mapping& mapping);
  void arrive();
  void start(JobShape shape);
  void obey(const Weft__Tree__Directive& directive);
  void handle_signal(const Signal& signal);
  void reap();
  void review_occupancy();
  bool has_only_helpers() const;
  void lose(int neighbour, const std::string& cause);
  // On the root of a job that outlives its ranks: for a lost host, and those below it.
  void write_off(int host);

  void step();
  void await_children();
  void drain_output();
  int conclude();

  EventLoop& loop_;
  Tree& tree_;
  const Options& options_;
  Briefing briefing_;
  SignalQueue signals_;
  rlimit open_files_;
  Console console_;
  Hardware hardware_;
  std::optional<Head> head_;
  std::optional<Recruiter> recruiter_;
  std::optional<Crew> crew_;
  std::optional<InputSender> input_sender_;
  std::optional<InputReceiver> input_receiver_;

  bool counts_seats_;
  bool started_ = false;
  bool vacant_ = false;
  bool had_lodgers_ = false;
  bool output_failed_ = false;
  bool closing_ = false;
  bool forsaken_ = false;  // nobody waits for the output any more
};

}  // namespace weft::launch
