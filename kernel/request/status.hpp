// What the kernel keeps in the private words of a status: the bytes received, and whether it was cancelled.
#pragma once

#include <mpi.h>

#include <cstring>

#include "kernel/object/units.hpp"

namespace weft {

using Status = MPI_Status;

inline Bytes size_of(const Status& status) {
  Bytes size = 0;
  std::memcpy(&size, status.MPI_internal, sizeof size);
  return size;
}
inline void set_size(Status& status, Bytes size) { std::memcpy(status.MPI_internal, &size, sizeof size); }

inline bool was_cancelled(const Status& status) { return status.MPI_internal[2] != 0; }
inline void set_cancelled(Status& status, bool cancelled) { status.MPI_internal[2] = cancelled ? 1 : 0; }

constexpr Status empty_status{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, {}};

// Leaves the error alone, which only the calls that complete several requests set. `status` may be null.
inline void describe(Status* status, Rank source, Tag tag, Bytes size) {
  if (status == nullptr) return;
  status->MPI_SOURCE = number(source);
  status->MPI_TAG = number(tag);
  set_size(*status, size);
  set_cancelled(*status, false);
}

}  // namespace weft
