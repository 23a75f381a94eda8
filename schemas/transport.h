/* A transport plugin carries frames between processes. It need not number, order, batch or resend them: its host does.

   A frame is a head, which is copied, and a payload, which may go from and to the program's own memory. Between two
   reports of `broken`, every frame that was taken arrives whole, in any order.

   No call but `open` and `close` may block. A transport has independent lanes: a frame arrives on the lane of the same
   number. The host uses a lane from one thread at a time, and different lanes at once. */
#ifndef WEFT_TRANSPORT_H
#define WEFT_TRANSPORT_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_LARGEST_HEAD (80 << 10)
#define WEFT_LARGEST_PAYLOAD (1 << 20)
#define WEFT_LARGEST_ADDRESS 1024
#define WEFT_SECRET_SIZE 32
#define WEFT_NO_DEADLINE INT64_MAX

/* The plugin defines these two. */
struct weft_transport;
struct weft_lane;

struct weft_peer {
  uint64_t job;
  int64_t rank;
};

/* What a transport knows, once it is open, of how it is best used. */
struct weft_transport_advice {
  /* The host copies a short payload so that its send need not wait for the peer. Where an answer comes sooner than a
     copy is made, this lowers the size up to which it does so. Below 64 KiB it also tells the host that a post
     is cheap, so that few frames are held back to share one. */
  uint32_t longest_copied;
};

struct weft_transport_setup {
  struct weft_peer self;
  uint32_t lanes;
  /* Every peer is on this machine, so nothing may listen or dial beyond it. */
  uint32_t one_machine;
  /* Known to the job alone. It must never be sent, printed or stored. */
  uint8_t secret[WEFT_SECRET_SIZE];
  /* The address of a transport that this one replaces after a crash, to take again if possible. May be empty. */
  const void* former_address;
  uint64_t former_address_size;
  /* For sharing cards and sizing tables: the job's ranks, those of them on this node, and which of those this is. */
  uint32_t job_size;
  uint32_t node_size;
  uint32_t node_rank;
  /* One of the descriptor's `cards` is there. A plugin that can drive none should fail, unless told what to use. */
  uint32_t has_card;
  /* Holds the host's defaults, which `open` may change. Null in a sidecar. */
  struct weft_transport_advice* advice;
};

/* Where a buffer is. A transport gets WEFT_CUDA_MEMORY if it has the capability "gpu_buffers" and runs in the rank, and
   otherwise only host memory. */
enum weft_memory_kind { WEFT_HOST_MEMORY, WEFT_CUDA_MEMORY, WEFT_MANAGED_MEMORY };

/* A hint on a payload: a copy just made; the program's own memory; or that of a program that receives while it sends,
   and is likely to write it again soon. */
enum weft_origin { WEFT_FRESH_COPY, WEFT_ORIGINAL, WEFT_ORIGINAL_IN_EXCHANGE };

struct weft_frame {
  const void* head; /* 1 to WEFT_LARGEST_HEAD bytes */
  const void* payload;
  uint32_t head_size;
  uint32_t payload_size; /* 0 to WEFT_LARGEST_PAYLOAD */
  uint64_t token;        /* the host's own, for `sent` */
  uint32_t memory_kind;  /* of the payload */
  uint32_t original;     /* a weft_origin */
};

enum weft_outcome {
  WEFT_DONE,   /* taken, and its memory is no longer needed */
  WEFT_POSTED, /* taken; the payload is in use until `sent`. Never the answer for a frame without one */
  WEFT_RETRY,  /* not taken: post it again after a poll. The descriptor wakes when that may succeed */
};

struct weft_landing {
  void* place;    /* room for the whole payload; null drops it, and `landed` is then not called */
  uint64_t token; /* the host's own, for `landed` */
  uint32_t memory_kind;
};

/* What a poll tells the host. From within these it may connect, post and disconnect, but not poll. A peer that is
   disconnected from within one gets no more events, but its other payloads are given up only as that poll returns. */
struct weft_transport_events {
  /* The head is valid during the call, and has any alignment. The answer is ignored if there is no payload. */
  struct weft_landing (*arrived)(struct weft_transport_events* events, struct weft_peer peer, const void* head,
                                 uint32_t head_size, uint32_t payload_size);
  void (*landed)(struct weft_transport_events* events, struct weft_peer peer, uint64_t token);
  void (*sent)(struct weft_transport_events* events, struct weft_peer peer, uint64_t token);
  /* Frames to or from the peer may have been lost. All its payloads, leaving or landing, have been given up without an
     event, and the plugin never touches them again. The next post makes a new connection.
     A frame that was given up may yet arrive, out of pages that the system or a card still holds. So the host may unmap
     such a payload, but does not change it while the peer could take the frame for new. */
  void (*broken)(struct weft_transport_events* events, struct weft_peer peer, const char* cause);
  /* The host makes the fewest copies if a frame arrives only after the payloads of those before it have landed. This
     says whether such a frame may as well arrive now, so that the payloads overlap. It changes nothing. */
  int (*has_place)(struct weft_transport_events* events, struct weft_peer peer, const void* head, uint32_t head_size,
                   uint32_t payload_size);
};

/* The capability "remote_memory", and with `atomic` also "atomics". Operations answer as `post` does, and a posted one
   ends in `sent` once it has taken effect at the target. They are in no order, and `broken` gives them up like
   payloads. A key is used on the lane of the same number. Atomics are atomic only among themselves. */
#define WEFT_LARGEST_KEY 256
struct weft_region;
enum weft_atomic { WEFT_FETCH_ADD, WEFT_SWAP, WEFT_COMPARE_SWAP };
enum weft_remote_reach { WEFT_NO_REMOTE_MEMORY, WEFT_READS_AND_WRITES, WEFT_ATOMICS_TOO };
struct weft_remote_access {
  const void* key; /* as the target's `expose` wrote it */
  uint64_t offset;
  void* local;   /* the source of a write; the destination of a read, or of the former value in an atomic */
  uint64_t size; /* 1 to WEFT_LARGEST_PAYLOAD; 4 or 8 in an atomic */
  uint64_t token;
  uint32_t memory_kind;
};
struct weft_remote_memory_calls {
  /* Writes up to WEFT_LARGEST_KEY bytes to `key`. Null on failure. */
  struct weft_region* (*expose)(struct weft_lane* lane, void* base, uint64_t size, uint32_t memory_kind, void* key);
  void (*withdraw)(struct weft_lane* lane, struct weft_region* region);
  enum weft_outcome (*write)(struct weft_lane* lane, struct weft_peer peer, const struct weft_remote_access* access);
  enum weft_outcome (*read)(struct weft_lane* lane, struct weft_peer peer, const struct weft_remote_access* access);
  enum weft_outcome (*atomic)(struct weft_lane* lane, struct weft_peer peer, const struct weft_remote_access* access,
                              enum weft_atomic operation, uint64_t operand, uint64_t expected);
  /* Which of them the network that was opened can do. */
  enum weft_remote_reach (*reach)(struct weft_lane* lane);
};

/* What the entry of a transport returns. */
struct weft_transport_calls {
  /* Null, after explain_failure, if the transport cannot work here. Several may be open at once, unless the descriptor
     says `one_endpoint`. */
  struct weft_transport* (*open)(const struct weft_transport_setup* setup);
  /* Gives up all frames and payloads as `broken` does. Afterwards no thread of the plugin's runs. */
  void (*close)(struct weft_transport* transport);
  /* Writes what peers need to reach all lanes, up to WEFT_LARGEST_ADDRESS bytes, and returns its size. */
  uint64_t (*address)(struct weft_transport* transport, void* address);
  struct weft_lane* (*lane)(struct weft_transport* transport, uint32_t index);

  /* Tells where the peer is, before the first post to it and whenever it has moved. The plugin copies the address, and
     connects no sooner than the first post. Frames arrive from peers that were never introduced, too. A size of 0,
     which never comes from within a poll, says that the peer is gone and disconnected, and may be forgotten. */
  void (*introduce)(struct weft_lane* lane, struct weft_peer peer, const void* address, uint64_t size);
  /* Sends at once if it can. A failure is reported by a later poll, as `broken`. */
  enum weft_outcome (*post)(struct weft_lane* lane, struct weft_peer peer, const struct weft_frame* frame);
  /* Gives up the peer's frames and payloads as `broken` does, with no event here. The peer may be told `broken`. */
  void (*disconnect)(struct weft_lane* lane, struct weft_peer peer);
  /* Returns nonzero if anything moved. */
  int (*poll)(struct weft_lane* lane, struct weft_transport_events* events);

  /* A file descriptor to wait on for reading, the same for the life of the lane; -1 if there is none. */
  int (*descriptor)(struct weft_lane* lane);
  /* Called before each wait. Returns the nanoseconds after which to poll in any case: 0 if there is work now. Until
     then the descriptor becomes readable if there is work, even if another thread uses the lane meanwhile. */
  int64_t (*arm)(struct weft_lane* lane);

  const struct weft_remote_memory_calls* remote_memory; /* null without the capability */
};

#ifdef __cplusplus
}
#endif

#endif
