/* Which node each rank of a job or of a group is on, as a list of blocks. A regular placement, whether by node or
   cyclic, takes one block however many ranks there are. schemas/distribution.hpp reads and makes such lists. */
#ifndef WEFT_NODE_BLOCK_H
#define WEFT_NODE_BLOCK_H

#include <stdint.h>

/* Consecutive ranks, dealt round consecutive nodes. Rank r is on node
     first_node + (r - first_rank) / ranks_each % nodes.
   Blocks follow each other without a gap from rank 0, and nodes are numbered in the order of their first ranks. */
struct weft_node_block {
  int32_t first_rank;
  int32_t ranks;
  int32_t first_node;
  int32_t nodes; /* each has at least one of the ranks */
  int32_t ranks_each;
  int32_t nodes_so_far; /* in this block and in those before it */
};

#endif
