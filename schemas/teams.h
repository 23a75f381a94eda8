/* Messages, collectives, requests and failures, for plugins that work on behalf of a group of ranks. A plugin gets them
   with host->services(host, WEFT_TEAM_SERVICES), inside a rank only. */
#ifndef WEFT_TEAMS_H
#define WEFT_TEAMS_H

#include <mpi.h>
#include <stdint.h>

#include "datatypes.h"

#define WEFT_TEAM_SERVICES "teams"

/* The ranks of a communicator with a context of their own, which the kernel makes for each window or file. It is valid
   until the plugin has closed that object, and for as long as one of its tasks lasts. */
struct weft_team {
  int32_t rank;
  int32_t size;
  /* The node of each rank, numbered in the order of their first ranks. Null if all are on one. */
  const int32_t* nodes;
  uint64_t context; /* the same on all ranks: see `wait` and `wake` in sharing.h */
};

/* A send or a receive in flight. */
struct weft_transfer;

struct weft_arrival {
  int32_t source;
  int32_t tag;
  int64_t size; /* of the message. If it exceeds the buffer's, the rest was dropped. -1 if it was cancelled or failed */
};

enum weft_verdict {
  /* Nothing moved. If the task has transfers in flight, it is next advanced when one of them is done or it is woken,
     and costs nothing until then. If it has none, it is advanced at every poll. */
  WEFT_TASK_IDLE,
  WEFT_TASK_MOVED,
  WEFT_TASK_DONE /* with no transfer in flight */
};

/* Work that the kernel advances, also while the program computes. The plugin owns the memory. */
struct weft_task {
  /* Runs under the team's lock, on any thread, for the first time inside `start`. Never blocks. Gives a weft_verdict.
     The transfers that it starts are the task's. */
  int (*advance)(struct weft_task* task);
  /* Runs in the program's thread with no lock held, once, when a wait or test reports the request. Gives the error
     class, and sets the bytes that the status tells of. May be null. */
  int (*finish)(struct weft_task* task, int64_t* bytes);
  /* The kernel has no more use for the task. Runs under the team's lock, on any thread. May be null. */
  void (*release)(struct weft_task* task);
  void* kernel; /* set by `start` */
};

/* What returns `int` gives MPI_SUCCESS, or the class of a failure whose text is then this thread's latest. A plugin's
   calls answer the kernel in the same way. Tags are not negative; a source may be MPI_ANY_SOURCE and a receive's tag
   MPI_ANY_TAG. Messages from one rank are matched in order. */
struct weft_team_services {
  uint64_t size; /* of this table, which only ever grows */

  /* Makes a copy of `text` this thread's latest failure, and gives `error_class`. */
  int (*fail)(int error_class, const char* text);
  /* Valid until this thread's next failure. */
  const char* (*failure_text)(void);

  struct weft_peer (*member)(const struct weft_team* team, int32_t rank);

  /* These block, so the team's lock must not be held. All ranks make a team's collectives in one order. Blocks lie back
     to back in rank order, and `each` is the size of one. */
  int (*barrier)(struct weft_team* team);
  int (*broadcast)(struct weft_team* team, void* data, int64_t size, int32_t root);
  int (*allgather)(struct weft_team* team, const void* from, void* to, int64_t each);
  /* In place, with a predefined type and operation. */
  int (*allreduce)(struct weft_team* team, void* data, int64_t count, MPI_Datatype type, MPI_Op operation);
  int (*send)(struct weft_team* team, const struct weft_buffer* from, int32_t to, int32_t tag);
  /* `arrival` may be null. */
  int (*receive)(struct weft_team* team, const struct weft_buffer* into, int32_t from, int32_t tag,
                 struct weft_arrival* arrival);
  /* Advances messages and tasks until `done`, which runs under the team's lock, is not 0. */
  void (*wait)(struct weft_team* team, int (*done)(void* argument), void* argument);
  /* Advances the team's messages and tasks once. */
  void (*poll)(struct weft_team* team);
  /* Advances the task until it is done. If `request` is null it ends by itself, and `finish` is not called. Otherwise
     the program is to be given the handle. If this fails, no call of the task has been or will be made. */
  int (*start)(struct weft_team* team, struct weft_task* task, MPI_Request* request);

  /* A thread of the plugin's own calls this before any other service. It then never runs the program's callbacks. */
  void (*adopt_thread)(void);

  /* The lock is not recursive, costs one thread no atomic instruction, and is shared with some communicators. Nothing
     may block under it. */
  void (*lock)(struct weft_team* team);
  void (*unlock)(struct weft_team* team);

  /* The rest need the lock. A transfer holds its buffer's type. A send gives a null transfer if it is over at once. */
  int (*begin_send)(struct weft_team* team, const struct weft_buffer* from, int32_t to, int32_t tag,
                    struct weft_transfer** transfer);
  int (*begin_receive)(struct weft_team* team, const struct weft_buffer* into, int32_t from, int32_t tag,
                       struct weft_transfer** transfer);
  /* Sends bytes that the caller may reuse at once: they are copied if they cannot leave now. */
  int (*post)(struct weft_team* team, const void* from, int64_t size, int32_t to, int32_t tag);
  /* Whether the transfer is over. It is then released and made null, and a receive fills in `arrival` unless that is
     null. A null transfer is over. */
  int (*reap)(struct weft_team* team, struct weft_transfer** transfer, struct weft_arrival* arrival);
  /* Ends a receive unless a message has matched it. It must still be reaped. */
  void (*cancel)(struct weft_team* team, struct weft_transfer* receive);
  /* Has a task that is not done advanced soon, and this process's waits on the team look again. */
  void (*wake)(struct weft_team* team, struct weft_task* task);
  /* Has a rank that may be computing look at its messages now, at the cost of a system call, and not only within some
     milliseconds. It does nothing for a rank that is waiting in MPI, or for one on another node, which needs none. */
  void (*knock)(struct weft_team* team, int32_t rank);

  /* In a job that outlives its ranks, a team breaks for good when one of them fails. The kernel then ends its transfers
     and its tasks, drops its active messages and fails its collectives. `wait` returns once nothing uses a buffer any
     more, whatever `done` says. These two need no lock. The first fails if the team is broken. */
  int (*check)(const struct weft_team* team);
  /* For a rank of this node. It makes system calls, but works under any lock and before the team breaks. */
  int (*has_died)(const struct weft_team* team, int32_t rank);
};

#endif
