// NodeMap says which members of a group share a node.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/object/object.hpp"

namespace weft {

struct NodeMap : Object {
  // By rank in the group. Nodes are numbered in the order of their first members.
  std::vector<std::int32_t> nodes;
};

}  // namespace weft
