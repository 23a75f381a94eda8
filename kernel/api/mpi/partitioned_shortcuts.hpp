// A partition that is marked in the midst of a burst. See the API table's README.
#pragma once

#include <typeinfo>

#include "kernel/messaging/lane.hpp"
#include "kernel/partitioned/partitioned_send.hpp"

namespace weft::mpi {

// Null if there is no request, or it is of another kind.
template <class Partitioned>
[[gnu::always_inline]] inline Partitioned* operation_of(const Request* request) {
  if (request == nullptr || request->flags.kind != Request::Kind::operation) return nullptr;
  Operation& operation = *request->operation;
  // The kernel has one description of each of its types, and comparing more than their addresses may take a call.
  return &typeid(operation) == &typeid(Partitioned) ? static_cast<Partitioned*>(&operation) : nullptr;
}

namespace shortcut {

// A request that is not active has no burst.
[[gnu::always_inline]] inline bool pready(int partition, MPI_Request handle) {
  const Request* const request = RequestPool::find(reinterpret_cast<std::uintptr_t>(handle));
  auto* const send = operation_of<PartitionedSend>(request);
  return send != nullptr && request->lane->mutex.if_favoured([&] { return send->mark_in_burst(partition); });
}

}  // namespace shortcut
}  // namespace weft::mpi
