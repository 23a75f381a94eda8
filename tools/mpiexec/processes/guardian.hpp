// mpiexec is two processes, so that whichever is killed, the other ends the job. The guardian is the one that the user
// started: it passes signals on to its child, the agent, which does all the work.
#pragma once

#include <optional>

#include "ipc/descriptor.hpp"

namespace weft::launch {

// Returns in the agent. The guardian exits with the agent's status.
void fork_agent();

// Puts the agent out of reach of signals sent to the guardian's process group, SIGKILL above all.
void leave_guardians_group();

struct Signal {
  int number;
  bool from_terminal;  // then the guardian's whole process group has had it
  bool guardian_died;
};

// The signals that the agent gets, from the guardian or not. None of them interrupts it.
class SignalQueue {
 public:
  SignalQueue();

  int descriptor() const { return queue_.get(); }
  std::optional<Signal> next();

 private:
  ipc::Descriptor queue_;
};

// Whether the signal asks the job to end, rather than only to take notice.
bool ends_job(int signal);

}  // namespace weft::launch
