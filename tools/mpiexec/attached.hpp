// The agent of a host whose ranks another launcher has started. They attach to it, and it starts nothing.
#pragma once

#include "schemas/distribution.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {

struct Attachment {
  int host;
  NodeBlocks blocks;          // node n is host n
  std::map<int, Card> cards;  // of this host's parent and children, in a TreeShape of the usual width
  ipc::Descriptor listener;   // where the ranks join
  std::vector<std::string> command;
  int universe_size;
  // Every rank of the job has ended or is exiting, or the job has failed. From then on no other host needs this agent.
  std::function<void()> released;
};

// Returns once this host's ranks have ended, or the job has failed and they are killed. The root prints why on stderr.
// Throws a Failure if the parent cannot be reached.
void run_attached(EventLoop& loop, Tree& tree, Attachment attachment);

}  // namespace weft::launch
