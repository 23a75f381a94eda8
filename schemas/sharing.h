/* Services for plugins that work through the memory of a node: nameless segments, waiting on a word in one, and copies
   between private memories. A plugin gets them with host->services(host, WEFT_SHARING_SERVICES), inside a rank only. */
#ifndef WEFT_SHARING_H
#define WEFT_SHARING_H

#include <stdint.h>

#include "transport.h"

#define WEFT_SHARING_SERVICES "sharing"

/* One process's mapping of a segment. The memory lasts until the last process has released its own. */
struct weft_segment;

/* Plain bytes, to be sent in any way. No valid ticket has a key of 0. */
struct weft_ticket {
  uint64_t key;
  int64_t size;
};

/* Any thread may call any of these, between the start of MPI and its end. */
struct weft_sharing_services {
  uint64_t size; /* of this table, which only ever grows */

  /* Makes and maps `size` (at least 1) bytes of zeroes, which start on a page and take memory once they are touched.
     Null, with errno set, if that fails. */
  struct weft_segment* (*create)(int64_t size, struct weft_ticket* ticket);
  /* Maps the segment of any process of this user on this machine, whatever its job. The maker need not be in MPI.
     Takes some tens of microseconds. Null, with errno set, if that fails. */
  struct weft_segment* (*attach)(struct weft_ticket ticket);
  void* (*address)(const struct weft_segment* segment);
  /* The maker ends the ticket's validity, which frees two file descriptors. Do so once all have attached. */
  void (*withdraw)(struct weft_segment* segment);
  /* Withdraws and unmaps. */
  void (*release)(struct weft_segment* segment);

  /* Returns once `done(argument)` is not 0. Meanwhile it advances messages and nonblocking operations, and spins,
     yields and sleeps as any blocked call does. `context` is that of the communicator that the wait is about, or any
     other number that the waker also knows: threads that wait with different ones seldom wake each other. Never call it
     from inside a call that the kernel says must not block. */
  void (*wait)(uint64_t context, int (*done)(void* argument), void* argument);
  /* Call it after the store that may end a wait of that process. Unless the process sleeps, it costs one cached load.
     A sleeper that nobody wakes looks again within 25 ms. */
  void (*wake)(struct weft_peer peer, uint64_t context);
  /* Whether ranks outnumber cores here, so that spinning keeps another from running. */
  int (*crowded)(void);

  /* Copy from and to the private memory of a rank of this node that has started MPI. They return 0; or -1 if the system
     or the settings forbid it, perhaps after copying a part. Once one has failed for a peer, all later ones do. */
  int (*read)(struct weft_peer peer, void* to, uint64_t from, int64_t length);
  int (*write)(struct weft_peer peer, uint64_t to, const void* from, int64_t length);

  /* The numbers of the last-level cache and of the NUMA node that hold all of this process's CPUs; -1 where none does.
     The first call takes about a millisecond. */
  void (*locate)(int32_t* cache, int32_t* memory);
};

#endif
