/* The contract of a memory plugin, which reaches memory that the processor cannot: that of a GPU. It is loaded only
   once the process has itself loaded the library that the descriptor names as its `driver`.

   The plugin only copies and combines. Pools, pipelines and caches are the kernel's. Any thread may make any call, also
   at once, but a queue has one user at a time. Every call leaves the thread's current device as it found it. One that
   fails calls explain_failure, and gives null or -1. */
#ifndef WEFT_MEMORY_H
#define WEFT_MEMORY_H

#include <stdint.h>

#include "plugin.h"
#include "transport.h"

/* Where work on some memory runs. It is never freed. One that the program has reset is not given out again. */
struct weft_device;
/* Work that runs in order, beside the program's own. */
struct weft_queue;

/* One end of a copy: packed bytes from `offset` on. */
struct weft_copy_end {
  void* address;
  int64_t offset;
  const int64_t* type; /* in the device's memory, as flat_type.hpp reads it; null for one run from the address */
};

/* Both ends are the queue's device's, pinned or mapped. If neither has a type, they may be another device's too. */
struct weft_copy {
  struct weft_copy_end to;
  struct weft_copy_end from;
  int64_t length;
  int64_t granule; /* 1, 2, 4, 8 or 16: it divides the length, and every address and length of a run */
};

enum weft_operator {
  WEFT_SUM,
  WEFT_PRODUCT,
  WEFT_MINIMUM,
  WEFT_MAXIMUM,
  WEFT_BITWISE_AND,
  WEFT_BITWISE_OR,
  WEFT_BITWISE_XOR,
  WEFT_LOGICAL_AND,
  WEFT_LOGICAL_OR,
  WEFT_LOGICAL_XOR,
  WEFT_MINIMUM_LOCATION,
  WEFT_MAXIMUM_LOCATION
};

enum weft_number_class { WEFT_UNSIGNED, WEFT_SIGNED, WEFT_REAL, WEFT_BRAIN_REAL };

/* A predefined operator, as operators.hpp defines it, and a type that it is defined on. A complex sum is given as that
   of its parts. */
struct weft_reduction {
  int32_t which;        /* a weft_operator */
  int32_t number_class; /* a weft_number_class. Bytes and logicals are unsigned */
  int32_t width;        /* of one number: 1, 2, 4 or 8 */
  int32_t is_complex;   /* only for a product of reals of width 4 or 8 */
  int32_t real_index;   /* the index of a pair is a real like the value, and not an int */
};

struct weft_allocation {
  uint64_t id; /* no other allocation of this process ever has it, not even at the same address */
  void* base;
  int64_t size;
};

/* Lets another process of this machine map an allocation. */
struct weft_memory_handle {
  uint64_t words[8];
};

/* What WEFT_PLUGIN_ENTRY(memory, host) returns. */
struct weft_memory_calls {
  /* A weft_memory_kind. It is asked about every buffer, and must not start a driver that the program has not. */
  int (*kind_at)(const void* address);
  /* The address is not of host memory. */
  struct weft_device* (*device_at)(const void* address);

  void* (*allocate)(struct weft_device* device, int64_t size);
  void (*release)(struct weft_device* device, void* memory);
  /* Host memory that the device reaches at the same address. Like a queue, it lasts as long as the device. */
  void* (*allocate_pinned)(struct weft_device* device, int64_t size);
  struct weft_queue* (*open_queue)(struct weft_device* device);

  /* These two only start the work. The second is out = left op right, where `out` may be either, at any alignment. */
  int (*copy)(struct weft_queue* queue, const struct weft_copy* copy);
  int (*combine)(struct weft_queue* queue, const struct weft_reduction* reduction, void* out, const void* left,
                 const void* right, int64_t length);
  /* Waits until every process and device sees what has been started. */
  int (*finish)(struct weft_queue* queue);

  /* These three may fail for any memory, and need not explain. `identify` does for memory that has been freed. */
  int (*identify)(const void* address, struct weft_allocation* allocation);
  int (*share)(const struct weft_allocation* allocation, struct weft_memory_handle* handle);
  void* (*map)(struct weft_device* device, const struct weft_memory_handle* handle);
  void (*unmap)(struct weft_device* device, void* base);
};

#endif
