/* The contract of an io plugin, which does all that MPI does to files. The kernel keeps the handle, the elementary
   type, the individual pointer and the requests, checks arguments, and converts between representations. */
#ifndef WEFT_IO_H
#define WEFT_IO_H

#include "plugin.h"
#include "teams.h"

/* One rank's side of one open. */
struct weft_io_file;

struct weft_io_hint {
  const char* key;
  const char* value;
};

/* The bytes of a file that a rank sees: the data of an endless array of `type` that starts at `displacement`. Every
   `offset` and pointer below counts these bytes. */
struct weft_io_view {
  int64_t displacement;
  const struct weft_type* type; /* valid until the next view is set, or the file is closed */
  int64_t runs;                 /* one element has at most so many */
  int32_t ascending;            /* within an element, each run starts at or after the end of the one before */
};

enum weft_io_place {
  WEFT_AT_OFFSET,
  WEFT_AT_SHARED_POINTER, /* which moves on by the size of the data */
  WEFT_IN_RANK_ORDER      /* the same for all ranks together, in a collective access */
};

struct weft_io_access {
  struct weft_buffer data;
  int64_t offset;
  int32_t place; /* a weft_io_place */
  int32_t writes;
  int32_t collective;
  int32_t refusal; /* of a collective access, whose data is then empty */
};

/* Called once, on any thread, without the team's lock. The text of a failure is that thread's latest. */
typedef void weft_io_done(void* asker, int error_class, int64_t moved);
typedef void weft_io_take_hint(void* asker, const char* key, const char* value);

/* What the entry returns. Calls answer as the services of teams.h do, and come from any thread, also at once; but a
   file's collective ones come one at a time, in the same order on all ranks.

   A collective call that fails, fails on all ranks. Its `refusal` is MPI_SUCCESS, or the class of this thread's latest
   failure, for which the kernel refuses this rank's arguments: the call then fails, and leaves no other rank waiting.
 */
struct weft_io_calls {
  /* Collective. `mode` is MPI's, and must be the same on all ranks. Under MPI_MODE_APPEND, `start` and the shared
     pointer are the file's size, and otherwise 0. The first view is all of the file's bytes. */
  int (*open)(struct weft_team* team, const char* name, int mode, int refusal, const struct weft_io_hint* hints,
              int64_t hint_count, struct weft_io_file** file, int64_t* start);
  /* Collective. The file is gone even if this fails. */
  int (*close)(struct weft_io_file* file);
  int (*remove)(const char* name);

  /* Collective. Waits until every access that any rank has started is done. Fails with MPI_ERR_NOT_SAME, naming
     `subject`, unless all ranks give one `value`. The next five are collective too, and come only after it. */
  int (*agree)(struct weft_io_file* file, int refusal, int64_t value, const char* subject);
  /* These two also set the shared pointer, the first to 0. */
  int (*set_view)(struct weft_io_file* file, const struct weft_io_view* view);
  int (*set_shared_pointer)(struct weft_io_file* file, int64_t offset);
  int (*set_hints)(struct weft_io_file* file, const struct weft_io_hint* hints, int64_t hint_count);
  int (*set_size)(struct weft_io_file* file, int64_t size);
  int (*preallocate)(struct weft_io_file* file, int64_t size);
  /* Comes right after `agree`, and needs no other rank. */
  void (*set_atomic)(struct weft_io_file* file, int atomic);
  /* Collective. */
  int (*sync)(struct weft_io_file* file);

  /* Gives the hints that are in force. */
  int (*get_hints)(struct weft_io_file* file, weft_io_take_hint* take, void* asker);
  int (*get_size)(struct weft_io_file* file, int64_t* size);
  int (*get_shared_pointer)(struct weft_io_file* file, int64_t* offset);
  /* The first offset that lies at or beyond the end of the file. */
  int (*get_end)(struct weft_io_file* file, int64_t* offset);
  /* Where an offset lies in the file. */
  int (*locate)(struct weft_io_file* file, int64_t offset, int64_t* position);

  /* `moved` is less than the data's size only if a read meets the end of the file, or the view is empty. */
  int (*access)(struct weft_io_file* file, const struct weft_io_access* access, int64_t* moved);
  /* The same without waiting for another rank, unless the place is WEFT_IN_RANK_ORDER. The access goes on by itself,
     and its data and their type stay valid until `done`, which may be called before this returns. */
  void (*start)(struct weft_io_file* file, const struct weft_io_access* access, weft_io_done* done, void* asker);
};

#endif
