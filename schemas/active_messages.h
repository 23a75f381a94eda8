/* Active messages: short ones that go to a function of the plugin, with no receive, also while the program computes.
   A plugin gets them with host->services(host, WEFT_ACTIVE_SERVICES), inside a rank only.

   The messages from one rank to another arrive once each and in order, whatever happens to a transport. They are in no
   order with the team's other messages. */
#ifndef WEFT_ACTIVE_MESSAGES_H
#define WEFT_ACTIVE_MESSAGES_H

#include <stdint.h>

#include "teams.h"

#define WEFT_ACTIVE_SERVICES "active_messages"
#define WEFT_LONGEST_ACTIVE_MESSAGE (8 << 10)

/* One team's way to send them. */
struct weft_port;

/* Both run under the team's lock, on any thread, and never block. The plugin owns the memory. */
struct weft_listener {
  /* The bytes are valid during the call, and have any alignment. No credit holds their sender back. */
  void (*arrived)(struct weft_listener* listener, int32_t from, const void* bytes, int64_t size);
  /* Runs at every poll from a `rouse` until it gives WEFT_TASK_DONE; the first time in the same poll if `arrived` did
     the rousing. The transfers that either starts belong to no task. */
  int (*advance)(struct weft_listener* listener);
};

/* All need the team's lock. */
struct weft_active_services {
  uint64_t size; /* of this table, which only ever grows */

  /* A team has at most one. Messages that come while it has none are dropped. Null if memory ran out. */
  struct weft_port* (*open)(struct weft_team* team, struct weft_listener* listener);
  void (*close)(struct weft_port* port);
  /* Copies the bytes and gives 1, or gives 0 if there is no room: try again after a poll. `more` promises that another
     message to that rank follows before the next poll is over, so that they can share a system call. */
  int (*tell)(struct weft_port* port, int32_t to, const void* bytes, int64_t size, int more);
  /* Has `advance` called at the next poll, or by the service thread within milliseconds. */
  void (*rouse)(struct weft_port* port);
  /* Adds 1 or -1 to the reasons why this process depends on that rank's taking its messages in. While there are any,
     calls that wait for long wake the rank's service thread. */
  void (*depend)(struct weft_port* port, int32_t rank, int32_t change);
};

#endif
