// The wait for a request that is done, in fewer instructions than a checked call takes. See the API table's README.
#pragma once

#include "kernel/request/life_cycle.hpp"
#include "kernel/tool/observation.hpp"

namespace weft::mpi::shortcut {

[[gnu::always_inline]] inline bool wait(MPI_Request* handle, MPI_Status* status) {
  if (handle == nullptr || status != MPI_STATUS_IGNORE) return false;
  if (*handle == from_handle<MPI_Request>(RequestPool::finished_send)) {
    if (observed()) return false;
    *handle = MPI_REQUEST_NULL;
    return true;
  }
  Request* const request = RequestPool::find(reinterpret_cast<std::uintptr_t>(*handle));
  if (request == nullptr || !request->done()) return false;
  Lane& lane = *request->lane;
  return lane.mutex.if_favoured(
      [&]() __attribute__((always_inline)) { return retire_if_plain(lane, *request, *handle); });
}

}  // namespace weft::mpi::shortcut
