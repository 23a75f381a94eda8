/* The contract of a collective planner: given a question, it lists what one rank sends, receives, copies and reduces.
   It sees no buffer and no communicator. The same question must always get the same plan, for plans are cached. */
#ifndef WEFT_COLLECTIVE_H
#define WEFT_COLLECTIVE_H

#include <stdint.h>

#include "node_block.h"
#include "plugin.h"

/* All sizes are of packed bytes. Where a collective has a block for each rank, they lie back to back in rank order,
   unless it is marked "listed": then each block is a buffer of its own. */
enum weft_collective {
  WEFT_BARRIER,
  WEFT_BROADCAST, /* from the root's input to the others' output */
  WEFT_GATHER,
  WEFT_GATHERV, /* the root's output is listed */
  WEFT_SCATTER,
  WEFT_SCATTERV, /* the root's input is listed */
  WEFT_ALLGATHER,
  WEFT_ALLGATHERV, /* the output is listed */
  WEFT_ALLTOALL,
  WEFT_ALLTOALLV, /* both are listed; also MPI_Alltoallw */
  WEFT_REDUCE,
  WEFT_ALLREDUCE,
  WEFT_REDUCE_SCATTER_BLOCK,
  WEFT_REDUCE_SCATTER,
  WEFT_SCAN,
  WEFT_EXSCAN,
  WEFT_NEIGHBOUR_EXCHANGE /* both are listed; every neighbourhood collective */
};

/* Unless WEFT_EXACT is set, every planner combines operands in the same tree, whatever the length of the vectors.
   - The tree of n operands, where p is the largest power of two up to n: the first 2(n - p) are combined in pairs, and
     the p that are left in a perfect binary tree. The earlier operand is always on the left.
   - A reduction takes this tree over each node's ranks, and then over the nodes. If that would break the rank order of
     an operation that is not commutative, it takes one tree over all ranks.
   - A scan gives each rank the value S of the operands up to its own, or if exclusive of those before it. S of up to 8
     operands combines them from left to right. More are cut from the left into groups of 8 and a rest: S is then S of
     the groups' own values of S, with S of the rest on its right if there is one. */
enum weft_question_flag {
  /* This rank has no input: its data is in the output where MPI_IN_PLACE puts it. A scatter's root has no output. */
  WEFT_IN_PLACE = 1,
  WEFT_COMMUTATIVE = 2,
  WEFT_EXACT = 4,   /* operands may be grouped in any way */
  WEFT_CROWDED = 8, /* ranks outnumber cores, so each wait costs a turn of the scheduler */
  /* Neighbours 2d and 2d + 1 are the two directions of a dimension: what leaves by one arrives by the other. */
  WEFT_CARTESIAN = 16
};

enum { WEFT_NOBODY = -1 };

/* Peers are numbered from 0 in this rank's group, and on from `size` in the remote group if there is one. */
struct weft_question {
  int32_t collective;
  uint32_t flags;
  int32_t rank;
  int32_t size;
  int32_t remote_size; /* 0 on an intracommunicator */
  int32_t root;        /* a peer, or WEFT_NOBODY. Of an intercommunicator root's group, only the root asks. */
  int64_t input_bytes; /* in all; 0 if this rank has none */
  int64_t output_bytes;
  int64_t element_bytes; /* of a reduction, which is never split within an element; else 0 */
  int32_t input_blocks;  /* how many are listed */
  int32_t output_blocks;
};

/* The rest of a question. A list that does not apply is null. */
struct weft_question_lists {
  const int64_t* input_sizes;  /* of each listed block */
  const int64_t* output_sizes; /* of each listed block */
  const int64_t* shares;       /* the bytes that each rank of this group gets from WEFT_REDUCE_SCATTER */
  const int64_t* destinations; /* the peer of each input block of WEFT_NEIGHBOUR_EXCHANGE, or WEFT_NOBODY */
  const int64_t* sources;      /* likewise for each output block */
  /* The node of each rank of this group. Nodes are numbered in the order of their first ranks. Null means one node. */
  const int32_t* nodes;
  /* The same in a form that does not grow with the group. A planner with the capability "node_blocks" gets only this.
   */
  const struct weft_node_block* node_blocks;
  int64_t node_block_count;
};

/* A planner with the capability "outlines" treats all lengths of a block but 0 alike in WEFT_GATHERV, WEFT_SCATTERV,
   WEFT_NEIGHBOUR_EXCHANGE and a WEFT_ALLTOALLV that is not in place, and uses no scratch there. It is then told that
   every block has 1 byte or none, and its plan serves for all counts. */

enum weft_space { WEFT_SCRATCH, WEFT_INPUT, WEFT_OUTPUT, WEFT_INPUT_BLOCK, WEFT_OUTPUT_BLOCK };

struct weft_place {
  int64_t space;
  int64_t at; /* an offset in bytes; or the index of a listed block, which a step always covers whole */
};

/* Steps run in order. A send or a receive only begins its transfer, which exactly one later wait ends; until then
   nothing may write its bytes, nor read those of a receive. A send may not end before its receive has begun. The
   messages from one rank to another match in the order in which they were begun, and their lengths must agree. */
enum weft_action {
  WEFT_SEND,    /* `from` to `peer` */
  WEFT_RECEIVE, /* `to` from `peer` */
  WEFT_WAIT,    /* for the step whose index is in `peer` */
  WEFT_COPY,    /* `from` into `to`, which do not overlap */
  WEFT_COMBINE  /* `to` = `from` with `right`. It is one of them or apart from them; being `right` is cheapest. */
};

struct weft_step {
  int32_t action;
  int32_t peer;
  int64_t length;
  struct weft_place to;
  struct weft_place from;
  struct weft_place right;
};

/* The host copies the steps before it returns. */
typedef void weft_take_plan(void* asker, const struct weft_step* steps, int64_t step_count, int64_t scratch_bytes);

/* What WEFT_PLUGIN_ENTRY(collective, host) returns. */
struct weft_collective_calls {
  /* Calls `take` once and returns 0, or explains its failure to the host and returns -1. Threads may call it at once.
     All ranks must come to the same algorithm, so the choice may rest only on what all of them are told. */
  int (*plan)(const struct weft_question* question, const struct weft_question_lists* lists, weft_take_plan* take,
              void* asker);
};

#endif
