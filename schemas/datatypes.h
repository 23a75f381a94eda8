/* Datatypes, buffers and reductions, for plugins that move the program's data. A plugin gets them with
   host->services(host, WEFT_DATATYPE_SERVICES), inside a rank only. */
#ifndef WEFT_DATATYPES_H
#define WEFT_DATATYPES_H

#include <mpi.h>
#include <stdint.h>

#include "transport.h"

#define WEFT_DATATYPE_SERVICES "datatypes"

/* Immutable. One that a call passes in is valid during that call, and for longer only if it is held. */
struct weft_type;

struct weft_type_facts {
  int64_t size; /* the packed bytes of one element */
  int64_t lower_bound;
  int64_t extent;
  int64_t true_lower_bound;
  int64_t true_extent;
  /* Up to this many elements are one run of bytes, in order, from the true lower bound: 0, 1 or INT64_MAX. */
  int64_t contiguous_up_to;
  /* The one predefined type that all of the data has, and its size. MPI_DATATYPE_NULL and 0 if there is none. */
  MPI_Datatype basic;
  int64_t basic_size;
};

/* Memory as one call describes it, seen as `size` packed bytes. Unless it is plain, only these services may touch it.
 */
struct weft_buffer {
  void* address;
  int64_t size;
  const struct weft_type* layout; /* of the elements at `address`; null if the bytes are one run from there */
  int32_t memory;                 /* a weft_memory_kind */
};

static inline int weft_is_plain(const struct weft_buffer* buffer) {
  return !buffer->layout && buffer->memory == WEFT_HOST_MEMORY;
}

/* `count` runs of `length` bytes, both at least 1. The first lies at `offset` from the address of the first element. */
struct weft_block {
  int64_t offset;
  int64_t length;
  int64_t count;
  int64_t stride; /* from one run to the next */
};

/* out = left op right over `length` packed bytes, at any alignment. `out` may be `left` or `right`. */
typedef void weft_combine(void* out, const void* left, const void* right, int64_t length);

/* Any thread may call any of these, under any lock. An `offset` counts packed bytes, and may fall inside a number. */
struct weft_datatype_services {
  uint64_t size; /* of this table, which only ever grows */

  /* Both ignore null. */
  void (*hold)(const struct weft_type* type);
  void (*release)(const struct weft_type* type);
  /* The type behind a predefined handle, which needs no hold. Null for any other. */
  const struct weft_type* (*predefined)(MPI_Datatype handle);
  void (*describe)(const struct weft_type* type, struct weft_type_facts* facts);
  /* `count` elements in host memory. The address may be one that only the elements' displacements make valid. */
  struct weft_buffer (*buffer)(const void* address, int64_t count, const struct weft_type* type);

  void (*pack)(const struct weft_buffer* from, int64_t offset, void* to, int64_t length);
  void (*unpack)(const struct weft_buffer* to, int64_t offset, const void* from, int64_t length);
  void (*copy)(const struct weft_buffer* to, int64_t to_offset, const struct weft_buffer* from, int64_t from_offset,
               int64_t length);
  /* Lists where `length` packed bytes of an array of `type` lie, in packed order, with single runs that touch joined.
     Stops after `capacity` (at least 1) blocks, and gives their number; the caller goes on after the bytes in them.
     Finding the start takes a division or a binary search at each level of the type. */
  int64_t (*list_blocks)(const struct weft_type* type, int64_t offset, int64_t length, struct weft_block* blocks,
                         int64_t capacity);

  /* Writes a description of the type for another rank if it fits, and gives its length either way, which grows with the
     constructors' arguments and not with the data. -1 if memory ran out. */
  int64_t (*serialize)(const struct weft_type* type, void* to, int64_t capacity);
  /* A held type with the same blocks, bounds and basic type. Null if memory ran out. */
  const struct weft_type* (*deserialize)(const void* from, int64_t length);

  /* The function of a predefined operation on a predefined type. Null if the operation is not defined on the type,
     which counts as a failure of class MPI_ERR_OP. */
  weft_combine* (*combiner)(MPI_Op operation, MPI_Datatype basic);

  /* The weft_memory_kind of memory that the program has made a window of, or attached to one. */
  int (*memory_kind)(const void* address);
};

#endif
