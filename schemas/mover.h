/* The contract of a mover: a collective plugin that moves the data itself, inside the rank. Its descriptor has the
   capability "mover". Whatever it declines, and every neighbourhood collective, is left to the planner. */
#ifndef WEFT_MOVER_H
#define WEFT_MOVER_H

#include <stdint.h>

#include "collective.h"
#include "datatypes.h"
#include "transport.h"

/* Two or more ranks of one node that begin a series of collectives in one order: those of a communicator, or the starts
   of one persistent collective. It is valid only during the call that it is passed to. */
struct weft_series {
  int32_t rank;
  int32_t size;
  const struct weft_peer* members;
  uint64_t context; /* for `wake` in sharing.h */
  uint64_t uses;    /* how many collectives they have begun so far */
  int32_t crowded;  /* as WEFT_CROWDED */
};

/* What the first rank tells the others, so that they can join it. */
struct weft_invitation {
  uint64_t words[32];
};

/* One rank's state for one series. */
struct weft_crew;

/* Why an operation failed. */
struct weft_fault {
  int32_t rank; /* that is to blame. Only with WEFT_NOBODY do the last two fields count */
  int64_t sent; /* the bytes that it sends to this rank; -1 if it has left the operation without sending */
  int64_t expected;
  int32_t error_class;
  const char* text; /* valid until the crew's next call */
};

/* The buffers are as collective.h lays them out. Those of a reduction are plain. */
struct weft_operation {
  uint64_t number; /* the same on all ranks. It rises, but not always by one */
  const struct weft_question* question;
  struct weft_buffer input;
  struct weft_buffer output;
  const struct weft_buffer* input_blocks; /* these three are set only where the collective has them */
  const struct weft_buffer* output_blocks;
  const int64_t* shares;
  /* Operands are combined in the order that collective.h gives. If `combine` is null the function is the program's: use
     the second, and only under WEFT_IN_PROGRAM. */
  weft_combine* combine;
  void (*combine_in_program)(const struct weft_operation* operation, void* out, const void* left, const void* right,
                             int64_t length);
  struct weft_fault fault; /* set by the mover */
};

enum weft_circumstance {
  WEFT_IN_PROGRAM = 1, /* the thread is the program's */
  WEFT_MAY_SPIN = 2,   /* it has a core, holds no lock and waits for this operation: a microsecond's polling is fine */
  WEFT_MAY_SLEEP = 4,  /* the rank may sleep if the operation is stuck: have it woken once it can go on */
  WEFT_GIVING_UP = 8 /* a rank has failed or the communicator was revoked, and the buffers are the program's after this
                        call, whatever it answers: take back what other ranks could still touch */
};

enum weft_headway {
  WEFT_FINISHED,
  WEFT_STUCK,
  WEFT_MOVED,
  WEFT_FAULTED, /* and over */
  WEFT_DECLINED /* by every rank, before any byte was touched */
};

/* What WEFT_PLUGIN_ENTRY(collective, host) returns. The calls for one crew come one at a time, on any thread, and
   none may wait for another rank to call MPI. */
struct weft_mover_calls {
  /* Once a series has been used for a while, its first rank is asked to found a crew, and the others then to join. Any
     may answer null, in which case all leave, and are asked again after eight times as many collectives. */
  struct weft_crew* (*found)(const struct weft_series* series, struct weft_invitation* invitation);
  struct weft_crew* (*join)(const struct weft_series* series, const struct weft_invitation* invitation);
  /* All have joined. */
  void (*confirm)(struct weft_crew* crew);
  /* The others may still be in operations that this rank has ended. This may also be the next call after an operation
     was left stuck, because a rank has failed or the communicator was revoked. */
  void (*leave)(struct weft_crew* crew);

  /* A crew has one operation at a time, which stays where it is until it is over. Both give a weft_headway, and take a
     set of weft_circumstance. */
  int (*begin)(struct weft_crew* crew, struct weft_operation* operation, unsigned circumstances);
  int (*advance)(struct weft_crew* crew, unsigned circumstances);
  /* This rank's arguments were refused, so it takes no part in that operation. */
  void (*skip)(struct weft_crew* crew, uint64_t number);
};

#endif
