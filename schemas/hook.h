/* The contract of a hook plugin: it is told what a rank does, and changes none of it. It runs in the rank, is loaded by
   the first MPI_Init or MPI_Session_init, and is never unloaded. Times are nanoseconds of CLOCK_MONOTONIC. */
#ifndef WEFT_HOOK_H
#define WEFT_HOOK_H

#include <stdint.h>

#include "plugin.h"

/* See teams.h. */
struct weft_team;

/* A peer is its rank in this job, which is that in MPI_COMM_WORLD. This stands for none, any, or another job's. */
enum { WEFT_HOOK_NO_PEER = -1 };
/* The numbers of calls are below this. */
enum { WEFT_HOOK_CALL_LIMIT = 1024 };

struct weft_hook_process {
  uint64_t job; /* random, and the same on all of its ranks */
  int32_t rank;
  int32_t size;
  int32_t spawned; /* by MPI_Comm_spawn */
};

/* Whatever interface the program uses, this is the call of the standard ABI that it comes to. */
struct weft_hook_call {
  const char* name; /* such as "MPI_Send". It lasts as long as the process */
  int32_t number;   /* stands for the name in this process, but not in others */
  int32_t depth;    /* 0, or in a callback of the program's, how many calls this one is within */
  /* The arguments are unchecked integers, handles and addresses, as the program gave them. */
  const char* parameters; /* their names, with a space between */
  const intptr_t* arguments;
  int32_t argument_count;
  int32_t peer;  /* the first destination, source, root or target */
  int64_t bytes; /* a count times its datatype's size: of the first buffer that has one of each, else 0 */
  int64_t began;
  /* These two are for `call_end`. */
  int64_t ended;
  int32_t result; /* the error code; MPI_ERR_UNKNOWN if a callback of the program's has thrown */
};

enum weft_hook_traffic { WEFT_POINT_TO_POINT, WEFT_PART_OF_COLLECTIVE };

struct weft_hook_message {
  uint64_t id; /* the same at both ends, and no other message's; 0 if the peer is of another job */
  int64_t time;
  int64_t bytes;
  int32_t peer;
  int32_t tag;     /* -1 unless the program has given one to this very message */
  int32_t traffic; /* a weft_hook_traffic */
};

/* What WEFT_PLUGIN_ENTRY(hook, host) returns. Any call may be null. Threads make them at the same time, and what they
   are given is valid until they return, unless it says otherwise. Hooks are told of beginnings in their order, and of
   ends in the reverse. An MPI call that a hook makes itself is not reported. */
struct weft_hook_calls {
  uint64_t size; /* of this table as the plugin knows it. Calls are only ever appended */

  /* For each MPI_Init, MPI_Init_thread and MPI_Session_init, whose name `call` is: the top, then the phases of start-up
     that it goes through, and then the bottom or an error. All names last as long as the process. */
  void (*init_top)(const char* call, int64_t began);
  void (*init_phase)(const char* phase, int64_t began, int64_t ended);
  void (*init_bottom)(const char* call, const struct weft_hook_process* process);
  void (*init_error)(const char* call, int error_class, const char* text);

  /* For each MPI_Finalize and MPI_Session_finalize. MPI still works at the top. */
  void (*finalize_top)(const char* call);
  void (*finalize_bottom)(const char* call);

  /* Around every other call that returns an error code, but for those of MPI_T, on the thread that makes it. */
  void (*call_begin)(const struct weft_hook_call* call);
  void (*call_end)(const struct weft_hook_call* call);

  /* A message has begun to leave, or has met its receive: where the program holds a request for that, in the call that
     completes it. Any thread may tell, with a lock held, so these make no MPI call. Windows and files, and collectives
     that a mover does through shared memory, are not told of. */
  void (*message_sent)(const struct weft_hook_message* message);
  void (*message_received)(const struct weft_hook_message* message);

  /* For a hook that sums up over the ranks, which must then all have it. All ranks call these two together, with a team
     of the whole job: at the end of MPI_Init, and in MPI_Finalize after the program's last call. Under sessions, it is
     when the first communicator of the whole job is made, and when its session ends. Without such a communicator,
     each rank calls both with a team of one when its last session ends. The first answers as the services of teams.h
     do, and its failure is that of the program's call. The second is told when the program's work ended, which
     is before any hook began to sum up. */
  int (*convene)(struct weft_team* team, const struct weft_hook_process* process);
  void (*conclude)(struct weft_team* team, int64_t ended);
};

#endif
