/* The contract of a bootstrap plugin: it speaks to a launcher other than Weft's mpiexec. The first rank of each node
   starts the node's agent, and the plugin only carries the agents' addresses and public keys. It is tried if one of the
   `launcher_variables` of its descriptor is set. */
#ifndef WEFT_BOOTSTRAP_H
#define WEFT_BOOTSTRAP_H

#include <stdint.h>

#include "node_block.h"
#include "plugin.h"

/* A card is text of fewer than so many letters, digits and "-.:,/@". */
enum { WEFT_CARD_SIZE = 1000 };

struct weft_launch {
  int32_t rank;
  int32_t size;
  int32_t leader;        /* the lowest rank on this node */
  int32_t application;   /* negative if the launcher does not tell */
  int32_t universe_size; /* 0 or less if it does not */
};

/* What WEFT_PLUGIN_ENTRY(bootstrap, host) returns. The host makes one call at a time, and in this order. A call that
   gives an int returns 0, or explains its failure to the host and returns -1. */
struct weft_bootstrap_calls {
  /* Every rank calls it, with all signals blocked. It may wait for the others. */
  int (*open)(struct weft_launch* launch);
  /* Leaders only: the node of every rank. The blocks stay valid until the next call. */
  int (*describe)(const struct weft_node_block** blocks, int32_t* count);
  /* Every rank calls it, once, and only leaders give a card. Returns when all have called it. */
  int (*exchange)(const char* card);
  /* Copies the card of that leader, with its closing 0. */
  int (*look_up)(int32_t leader, char card[WEFT_CARD_SIZE]);

  /* At most one of these follows a successful `open`, at any point and on any thread. The first has the launcher end
     the job, and need not return. After the second, the process may run on, and end in any way. */
  void (*abort)(int32_t status);
  void (*close)(void);
};

#endif
