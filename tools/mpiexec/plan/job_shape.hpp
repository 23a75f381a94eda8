// JobShape is what the root decides about a job before any rank starts, and every agent is told.
#pragma once

#include <string>
#include <vector>

#include "schemas/distribution.hpp"
#include "tools/mpiexec/tree/key.hpp"
#include "tools/mpiexec/tree/tree.hpp"

namespace weft::launch {

struct JobShape {
  static JobShape from(const Weft__Tree__Start& start);
  void broadcast(Tree& tree) const;

  int size() const { return Distribution(blocks).size(); }
  bool several_hosts() const { return hosts.size() > 1; }
  int host_of(int rank) const { return hosts[Distribution(blocks).node_of(rank)]; }
  // In order.
  std::vector<int> ranks_on(int host) const;
  int application_of(int rank) const;

  NodeBlocks blocks;                  // these deal the ranks to...
  std::vector<int> hosts;             // ...the hosts that have some
  std::vector<int> application_ends;  // for each program, one more than its last rank
  int universe_size = 0;
  std::string spare_hosts;  // where a spawned job may run, as --host takes it
  Key key = random_key();
};

}  // namespace weft::launch
