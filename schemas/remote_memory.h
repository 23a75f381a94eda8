/* Reads, writes and atomics on memory on other nodes by the network alone. They are an offer of the job's present
   transport, which a swap may take away, so a plugin needs messages to fall back on. It gets them with
   host->services(host, WEFT_REMOTE_MEMORY_SERVICES), inside a rank only. */
#ifndef WEFT_REMOTE_MEMORY_H
#define WEFT_REMOTE_MEMORY_H

#include <stdint.h>

#include "teams.h"

#define WEFT_REMOTE_MEMORY_SERVICES "remote_memory"

/* One rank's memory that its team may reach, and its own means to reach theirs. */
struct weft_exposure;

/* Plain bytes, to be sent in any way, and good while `offer` gives the same number. */
struct weft_exposure_key {
  uint64_t offer; /* 0 if there is no key */
  uint64_t words[WEFT_LARGEST_KEY / 8 + 2];
};

enum weft_access_state {
  WEFT_ACCESS_NEW,    /* not taken: try again after a poll */
  WEFT_ACCESS_POSTED, /* a later poll changes the state */
  WEFT_ACCESS_DONE,   /* it has taken effect */
  WEFT_ACCESS_STALE,  /* not taken: the key is of an offer that has ended */
  WEFT_ACCESS_LOST    /* it may or may not have. A read or a write can be repeated as a message */
};

/* The last three are atomic among themselves, but not with a processor. A swap of the transport holds them back, and
   lets no rank go on while another has one under way. */
enum weft_access_kind {
  WEFT_ACCESS_READ,
  WEFT_ACCESS_WRITE,
  WEFT_ACCESS_ADD,
  WEFT_ACCESS_SWAP,
  WEFT_ACCESS_COMPARE_AND_SWAP
};

/* The plugin owns it, and keeps it in place while it is posted. */
struct weft_access {
  int32_t state;  /* a weft_access_state */
  int32_t kind;   /* a weft_access_kind */
  int64_t offset; /* from the base that the target exposed */
  void* local;    /* in an atomic, for the former value */
  int64_t size;   /* 1 to WEFT_LARGEST_PAYLOAD; in an atomic 4 or 8, and aligned */
  uint64_t operand;
  uint64_t expected;
};

/* All need the team's lock. Accesses are in no order, among themselves or with messages. */
struct weft_remote_memory_services {
  uint64_t size; /* of this table, which only ever grows */

  /* Registers nothing yet. Null if the job has one node, if the team has several jobs, or if memory ran out. */
  struct weft_exposure* (*expose)(struct weft_team* team, void* base, int64_t size);
  /* Once no access by this rank, or to it, is under way. */
  void (*withdraw)(struct weft_exposure* exposure);
  /* A number that is the same on all ranks and changes with the transport. 0 if that has no remote memory. */
  uint64_t (*offer)(struct weft_exposure* exposure);
  int (*has_atomics)(struct weft_exposure* exposure);
  void (*key)(struct weft_exposure* exposure, struct weft_exposure_key* key);
  /* Sets the state of an access to the rank whose key this is, which may be on this node. */
  void (*start)(struct weft_exposure* exposure, int32_t rank, const struct weft_exposure_key* key,
                struct weft_access* access);
};

#endif
