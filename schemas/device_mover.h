/* The contract of a collective plugin that moves data between devices. Its descriptor has the capability
   "device_mover". It gets a collective only if the plugin of every rank accepts it, and only one at a time in a
   process, so all ranks begin theirs in one order. No call may wait for another rank. */
#ifndef WEFT_DEVICE_MOVER_H
#define WEFT_DEVICE_MOVER_H

#include "memory.h"
#include "mover.h"

/* One rank's state for one communicator. */
struct weft_device_crew;

/* What a rank tells all the others, so that they can form a crew. */
struct weft_device_card {
  uint64_t words[20];
};

/* The buffers are as collective.h lays them out. Each is one run of device memory, or null if it is empty. */
struct weft_device_operation {
  const struct weft_question* question;
  const void* input;
  void* output;
  const struct weft_reduction* reduction; /* null if there is none. The operands may be grouped in any way */
};

/* What WEFT_PLUGIN_ENTRY(collective, host) returns. */
struct weft_device_mover_calls {
  /* `crew` is null if there is none yet. */
  int (*accepts)(const struct weft_device_crew* crew, const struct weft_device_operation* operation);

  /* For the first operation that all accept. The card is zeroed, and `join` gets every rank's. Null means that these
     ranks cannot be a crew, and they are not asked again. Otherwise the crew is advanced until it is ready. */
  void (*introduce)(const struct weft_device_operation* operation, struct weft_device_card* card);
  struct weft_device_crew* (*join)(const struct weft_device_operation* operation, const struct weft_device_card* cards);

  /* Both give WEFT_FINISHED, WEFT_STUCK or, after explain_failure, WEFT_FAULTED. */
  int (*begin)(struct weft_device_crew* crew, const struct weft_device_operation* operation);
  int (*advance)(struct weft_device_crew* crew);

  /* Unless the crew has failed, every rank has finished all of its operations. */
  void (*leave)(struct weft_device_crew* crew);
};

#endif
