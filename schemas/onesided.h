/* The contract of the plugin behind MPI's windows. The kernel keeps the handles, attributes and hints, and checks the
   arguments and the order of the synchronization calls. The plugin checks ranges and operations, and moves the data.

   What returns `int` answers as the services of teams.h do. Threads may make calls at once, as far as MPI allows. */
#ifndef WEFT_ONESIDED_H
#define WEFT_ONESIDED_H

#include <mpi.h>
#include <stdint.h>

#include "datatypes.h"
#include "plugin.h"
#include "teams.h"

enum { WEFT_EVERY_RANK = -1 };

/* The plugin defines it. */
struct weft_window;

/* One rank's part of a window. */
struct weft_window_memory {
  void* base;
  int64_t size;
  int64_t unit; /* the bytes of one displacement */
};

struct weft_window_setup {
  int32_t flavor;         /* an MPI_WIN_FLAVOR_ */
  int32_t scattered;      /* the parts of a shared window need not follow each other */
  int32_t same_operation; /* the program has said that concurrent accumulates have one operation, or MPI_NO_OP */
  int64_t alignment;      /* of memory that the plugin allocates: a power of two */
  /* The team's ranks on this node, in order. Null if that is all of them. */
  const int32_t* neighbours;
  int32_t neighbour_count;
  /* Each accumulate is one aligned word, and ranks also change such words with processor atomics of their own. */
  int32_t bare_words;
};

/* Where an operation takes effect. The address of `shape` counts from the displacement. */
struct weft_window_place {
  int32_t rank;
  int64_t displacement;
  struct weft_buffer shape;
};

/* An accumulate whose handles have not been checked, but for that the operation is not MPI_OP_NULL. */
struct weft_window_update {
  const void* operand;
  void* former;  /* may be null */
  int64_t count; /* 1 to INT_MAX */
  MPI_Op operation;
  MPI_Datatype element;
};

/* What WEFT_PLUGIN_ENTRY(onesided, host) returns. `assertions` are MPI_MODE_ bits. */
struct weft_onesided_calls {
  /* Both are collective, and `open` fails on all ranks or none. It sets the base if the flavor has it allocate. */
  int (*open)(struct weft_team* team, const struct weft_window_setup* setup, struct weft_window_memory* memory,
              struct weft_window** window);
  int (*close)(struct weft_window* window);
  int (*attach)(struct weft_window* window, void* base, int64_t size);
  int (*detach)(struct weft_window* window, const void* base);
  /* That rank's part as this process can load and store it, or with a size of 0. Not for a dynamic window.
     MPI_PROC_NULL stands for the first rank whose part is not empty. */
  int (*query)(struct weft_window* window, int32_t rank, struct weft_window_memory* memory);

  /* The source is never empty, and never longer than the destination. `request` may be null, and is left as it is if
     the operation is complete at the origin. */
  int (*put)(struct weft_window* window, const struct weft_buffer* from, const struct weft_window_place* to,
             MPI_Request* request);
  int (*get)(struct weft_window* window, const struct weft_buffer* into, const struct weft_window_place* from,
             MPI_Request* request);
  /* All data is of the predefined type `element`. It covers as much as the operand has, or with MPI_NO_OP, which has
     none, all of the place. `former` is null unless the values from before are wanted. MPI_OP_NULL stands for a
     compare-and-swap whose result goes to a device: the operand is the new value and then the expected one. */
  int (*accumulate)(struct weft_window* window, const struct weft_buffer* operand, const struct weft_buffer* former,
                    const struct weft_window_place* place, MPI_Op operation, MPI_Datatype element,
                    MPI_Request* request);
  int (*compare_and_swap)(struct weft_window* window, const void* operand, void* former, int32_t rank,
                          int64_t displacement, const void* expected, MPI_Datatype element);

  /* Short ways for one run of at least a byte. Each completes the operation at the origin and gives 1, or does nothing
     and gives 0: then one of the calls above follows. */
  int (*put_at_once)(struct weft_window* window, const void* from, int64_t size, int32_t rank, int64_t displacement);
  int (*get_at_once)(struct weft_window* window, void* into, int64_t size, int32_t rank, int64_t displacement);
  int (*update_at_once)(struct weft_window* window, const struct weft_window_update* update, int32_t rank,
                        int64_t displacement);

  int (*fence)(struct weft_window* window, int assertions);
  int (*post)(struct weft_window* window, const int32_t* origins, int32_t count, int assertions);
  int (*start)(struct weft_window* window, const int32_t* targets, int32_t count, int assertions);
  int (*complete)(struct weft_window* window, const int32_t* targets, int32_t count);
  /* Ends the exposure and gives 1 if all of its origins have completed, or gives 0. It does not block or poll. */
  int (*end_exposure)(struct weft_window* window);

  /* In these, a rank may be WEFT_EVERY_RANK. Such a lock is shared. */
  int (*lock)(struct weft_window* window, int32_t rank, int exclusive, int assertions);
  int (*unlock)(struct weft_window* window, int32_t rank);
  int (*flush)(struct weft_window* window, int32_t rank);
  int (*flush_locally)(struct weft_window* window, int32_t rank);
  /* Short ways of the same for one rank and no assertions, which answer as the others do. */
  int (*lock_at_once)(struct weft_window* window, int32_t rank, int exclusive);
  int (*unlock_at_once)(struct weft_window* window, int32_t rank);
  int (*flush_at_once)(struct weft_window* window, int32_t rank);

  /* Only a plugin with the capability "openshmem" has this call, and heeds `bare_words`.
     The operations so far on that rank in one window take effect before those from now on in another, or in the same.
     Both have the same ranks, and their teams share a lock and one order of active messages. */
  int (*order)(struct weft_window* earlier, struct weft_window* later, int32_t rank);
};

#endif
