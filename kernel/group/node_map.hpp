// NodeMap says which members of a group share a node. Its size follows the members of this node, and how irregular the
// placement is, but not the size of the group.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "kernel/group/members.hpp"
#include "kernel/object/object.hpp"
#include "schemas/distribution.hpp"

namespace weft {

struct Job;

// Ranks are those of the group, and nodes are numbered in the order of their first members.
class NodeMap : public Object {
 public:
  // Takes a step for each change of node along the members, and none if they are the whole job.
  NodeMap(const Members& members, const Job& job);

  // The node of each rank. Made on first use, and as long as the group.
  const std::vector<std::int32_t>& listed() const;
  bool is_like(const NodeMap& other) const;

  Distribution distribution;
  bool one_job = true;          // all members belong to this process's job
  int own_node = -1;            // if no member is on this process's node
  std::vector<int> neighbours;  // the ranks on that node, in order

 private:
  NodeBlocks blocks_;  // unless they are the job's
  mutable std::once_flag listing_;
  mutable std::vector<std::int32_t> listed_;
};

}  // namespace weft
