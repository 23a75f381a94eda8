/* The memory behind MPI's windows, which the other ranks of a node can map. A plugin gets these with
   host->services(host, WEFT_HEAP_SERVICES), inside a rank only. */
#ifndef WEFT_HEAP_H
#define WEFT_HEAP_H

#include <stdint.h>

#include "sharing.h"

#define WEFT_HEAP_SERVICES "heap"

/* Where some bytes are, as any rank of the node can name them. Plain bytes. A key of 0 means private memory. */
struct weft_heap_place {
  struct weft_ticket segment;
  int64_t offset;
};

/* Any thread may call any of these, under any lock. */
struct weft_heap_services {
  uint64_t size; /* of this table, which only ever grows */

  /* `alignment` is a power of two. The bytes are not zeroed. They are private if the rank is alone on its node or the
     system allows no more shared memory. Null, as a failure of class MPI_ERR_NO_MEM, if there are none at all. */
  void* (*allocate)(int64_t size, int64_t alignment);
  /* Ignores null. */
  void (*release)(void* memory);
  /* Of any bytes of this process. */
  struct weft_heap_place (*locate)(const void* address, int64_t size);
  /* Where a place of any rank of this node is in this process, from now on. Its owner need not be in MPI. Null if it is
     private or cannot be mapped. */
  void* (*reach)(const struct weft_heap_place* place);
  /* Whether a rank of this node has ended, and so stores into no place any more. It makes system calls. */
  int (*has_ended)(struct weft_peer peer);
};

#endif
