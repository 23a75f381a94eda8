// Held is what a request handle of the program's stands for.
#pragma once

#include "kernel/request/life_cycle.hpp"
#include "kernel/request/pool.hpp"

namespace weft::mpi {

struct Held {
  Request* request = nullptr;  // null for MPI_REQUEST_NULL and for a send that finished at once
  bool active = false;

  bool pending() const { return request != nullptr && !request->done(); }
};

// Has the error raised on the request's communicator.
inline Error blamed(const Held& held, Error error) {
  if (held.request != nullptr && held.request->endpoint != nullptr) blame(*held.request->endpoint);
  return error;
}

[[gnu::always_inline]] inline Result<Held> find_request(MPI_Request handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number == static_cast<std::uintptr_t>(RequestPool::finished_send)) return Held{nullptr, true};
  if (handle == MPI_REQUEST_NULL) return Held{};
  Request* request = RequestPool::find(number);
  if (request != nullptr && request->flags.kind >= Request::Kind::send) [[likely]] {
    return Held{request, !request->flags.inactive};
  }
  return fail(MPI_ERR_REQUEST, "{:#x} is not a request, or one that has been completed or freed", number);
}

}  // namespace weft::mpi
