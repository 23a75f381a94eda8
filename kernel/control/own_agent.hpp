// OwnAgent is the agent that the first rank of a node starts under another launcher: the rank's end of
// schemas/handover.proto.
#pragma once

#include <string>
#include <vector>

#include "ipc/descriptor.hpp"
#include "kernel/error/result.hpp"
#include "schemas/bootstrap.h"
#include "schemas/distribution.hpp"

namespace weft {

class OwnAgent {
 public:
  static Result<OwnAgent> start(const weft_launch& launch, const Distribution& hosts, pid_t launcher);

  // The card of each of `neighbours` in turn.
  Result<> tell_card(const std::string& card) const;
  // Slurm kills an agent along with its node's last rank, but agents pass on each other's messages. So this process,
  // if it exits in good order, will wait until the job no longer needs its agent.
  void outlast();

  std::string address;
  std::string card;
  std::vector<int> neighbours;

 private:
  ipc::Descriptor socket_;
};

}  // namespace weft
