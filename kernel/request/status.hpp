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

}  // namespace weft
