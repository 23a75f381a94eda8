// The commonest sends and receives, in fewer instructions than a checked call takes. See the API table's README.
#pragma once

#include "kernel/api/mpi/check.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/messaging/straight_receive.hpp"

namespace weft::mpi::shortcut {

[[gnu::always_inline]] inline bool goes_nowhere(Communicator& comm, int to) {
  return __builtin_expect(to == MPI_PROC_NULL, 0) && comm.quick_lane().mutex.if_favoured([] { return true; });
}

// Apart from the shortcuts for plain buffers, which then keep their values in registers.
[[gnu::noinline]] inline bool send_by_layout(const void* address, Count count, const Datatype* type, int to, int tag,
                                             MPI_Comm handle) noexcept {
  if (!is_ordinary(address, count, type) || tag < 0) return false;
  Communicator* comm = communicators.find(reinterpret_cast<std::uintptr_t>(handle));
  return comm != nullptr &&
         (pack_if_short(*comm, Buffer::typed(address, count, *type), Rank{to}, Tag{tag}) || goes_nowhere(*comm, to));
}

[[gnu::always_inline]] inline bool send(const void* address, Count count, MPI_Datatype type, int to, int tag,
                                        MPI_Comm handle) {
  const Datatype* derived = nullptr;
  const Bytes size = plain_size(address, count, type, derived);
  if (size < 0) [[unlikely]] {
    return send_by_layout(address, count, derived, to, tag, handle);
  }
  if (tag < 0) return false;
  Communicator* comm = communicators.find(reinterpret_cast<std::uintptr_t>(handle));
  return comm != nullptr &&
         (goes_nowhere(*comm, to) || send_if_short(*comm, Buffer(address, size), Rank{to}, Tag{tag}));
}

[[gnu::always_inline]] inline bool isend(const void* address, Count count, MPI_Datatype type, int to, int tag,
                                         MPI_Comm handle, MPI_Request* request) {
  if (request == nullptr || !send(address, count, type, to, tag, handle)) return false;
  *request = from_handle<MPI_Request>(RequestPool::finished_send);
  return true;
}

// Only for a message that has come. A reader of longer ones that runs beside its writer would just catch up sooner.
[[gnu::always_inline]] inline bool recv_into(const Buffer& into, int from, int tag, MPI_Comm handle, Status* status) {
  const Communicator* comm = communicators.find(reinterpret_cast<std::uintptr_t>(handle));
  if (comm == nullptr || !check::is_peer(from, *comm) || (tag < 0 && tag != MPI_ANY_TAG)) return false;
  Lane& lane = comm->quick_lane();
  return lane.mutex.if_favoured([&]() __attribute__((always_inline)) {
    if (into.size() > tiny_limit && !lane.node.crowded()) return false;
    Channel* const channel = find_ring_if_idle(lane, *comm, Rank{from});
    if (channel == nullptr) return false;
    const ipc::Cell cell = channel->peek();
    return cell && take_from_ring(*channel, cell, into, {comm->context(), Rank{from}, Tag{tag}}, status);
  });
}

[[gnu::always_inline]] inline bool recv(void* address, Count count, MPI_Datatype type, int from, int tag,
                                        MPI_Comm handle, Status* status) {
  const Datatype* derived = nullptr;
  const Bytes size = plain_size(address, count, type, derived);
  if (size < 0 && !is_ordinary(address, count, derived)) return false;
  return recv_into(size >= 0 ? Buffer(address, size) : Buffer::typed(address, count, *derived), from, tag, handle,
                   status);
}

[[gnu::always_inline]] inline bool irecv_into(const Buffer& into, int from, int tag, MPI_Comm handle,
                                              MPI_Request* request) {
  if ((tag < 0 && tag != MPI_ANY_TAG) || request == nullptr) return false;
  Communicator* comm = communicators.find(reinterpret_cast<std::uintptr_t>(handle));
  if (comm == nullptr || !(check::is_peer(from, *comm) || from == MPI_ANY_SOURCE)) return false;
  Lane& lane = comm->quick_lane();
  return lane.mutex.if_favoured([&]() __attribute__((always_inline)) {
    const Envelope pattern{comm->context(), Rank{from}, Tag{tag}};
    Message* kept = nullptr;
    if (!lane.kept.empty()) {
      if (is_wild(pattern)) return false;
      kept = lane.kept.find_exact(pattern);
      if (kept != nullptr && kept->state != Message::State::tiny) return false;
    }
    if (!lane.requests.has_spare()) return false;
    Request& receive = make_receive(lane, into);
    hold(receive, *comm);
    *request = from_handle<MPI_Request>(receive.handle);
    kept == nullptr ? post(lane, receive, pattern) : receive_tiny(lane, *kept, receive);
    return true;
  });
}

[[gnu::noinline]] inline bool irecv_by_layout(void* address, Count count, const Datatype* type, int from, int tag,
                                              MPI_Comm handle, MPI_Request* request) noexcept {
  return is_ordinary(address, count, type) && irecv_into(Buffer(address, count, *type), from, tag, handle, request);
}

[[gnu::always_inline]] inline bool irecv(void* address, Count count, MPI_Datatype type, int from, int tag,
                                         MPI_Comm handle, MPI_Request* request) {
  const Datatype* derived = nullptr;
  const Bytes size = plain_size(address, count, type, derived);
  if (size < 0) [[unlikely]] {
    return irecv_by_layout(address, count, derived, from, tag, handle, request);
  }
  return irecv_into(Buffer(address, size), from, tag, handle, request);
}

}  // namespace weft::mpi::shortcut
