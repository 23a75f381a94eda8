// The commonest collectives on a communicator whose mover is free or that has one rank, in a fifth of the instructions
// that a checked call takes. Each has a request if it is the nonblocking form. See the API table's README.
#pragma once

#include "kernel/api/mpi/check.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/schedule/engagement.hpp"

namespace weft::mpi::shortcut {

// Null unless it is an intracommunicator that a mover may serve, or that has one rank.
[[gnu::always_inline]] inline Communicator* engaged(MPI_Comm handle) {
  Communicator* comm = communicators.find(reinterpret_cast<std::uintptr_t>(handle));
  if (comm == nullptr) return nullptr;
  return comm->team().engagement() != nullptr || (comm->size() == 1 && !comm->inter()) ? comm : nullptr;
}

// With no other rank to agree with, it needs no turn.
[[gnu::always_inline]] inline bool run_alone(Communicator& comm, const PlainCall& call) {
  if (!comm.quick_lane().mutex.if_favoured([] { return true; })) return false;
  ipc::copy(static_cast<std::byte*>(call.output), static_cast<const std::byte*>(call.input),
            std::min(call.input_size, call.output_size));
  return true;
}

template <bool Blocks = true>
[[gnu::always_inline]] inline bool run(Communicator& comm, const PlainCall& call) {
  return comm.team().engagement() != nullptr ? Engagement::run_plainly<Blocks>(comm.team(), call)
                                             : run_alone(comm, call);
}

[[gnu::always_inline]] inline bool run(Communicator& comm, const PlainCall& call, MPI_Request* request) {
  if (request == nullptr || !run<false>(comm, call)) return false;
  *request = from_handle<MPI_Request>(RequestPool::finished_send);
  return true;
}

[[gnu::always_inline]] inline bool barrier(MPI_Comm handle, auto... request) {
  Communicator* comm = engaged(handle);
  return comm != nullptr && run(*comm, {WEFT_BARRIER}, request...);
}

[[gnu::always_inline]] inline bool bcast(void* address, Count count, MPI_Datatype type, int root, MPI_Comm handle,
                                         auto... request) {
  Communicator* comm = engaged(handle);
  const Bytes size = plain_size(address, count, type);
  if (comm == nullptr || size < 0 || !check::is_peer(root, *comm)) return false;
  const Bytes sent = root == number(comm->rank()) ? size : 0;
  return run(*comm, {WEFT_BROADCAST, 0, root, address, sent, address, size - sent}, request...);
}

// Any reduction but a reduce-scatter of uneven blocks. Only a reduce has a root.
template <weft_collective Collective>
[[gnu::always_inline]] inline bool combine(const void* from, void* to, Count count, MPI_Datatype type_handle,
                                           MPI_Op op_handle, int root, MPI_Comm handle, auto... request) {
  Communicator* comm = engaged(handle);
  if (comm == nullptr || (Collective == WEFT_REDUCE && !check::is_peer(root, *comm))) return false;
  const int rank = number(comm->rank());
  const bool receives = Collective == WEFT_REDUCE ? rank == root : Collective != WEFT_EXSCAN || rank > 0;
  const bool in_place = receives && from == MPI_IN_PLACE;
  const Bytes size = plain_size(in_place ? to : from, count, type_handle);
  const Reduction* op = reductions.find(reinterpret_cast<std::uintptr_t>(op_handle));
  if (size < 0 || op == nullptr || (receives && (!is_ordinary(to) || from == to))) return false;
  Bytes operand = size;
  if (Collective == WEFT_REDUCE_SCATTER_BLOCK && __builtin_mul_overflow(size, comm->size(), &operand)) return false;
  const Datatype& type = *datatypes.find(reinterpret_cast<std::uintptr_t>(type_handle));
  const auto [kernel, exact] = op->recall(type);
  const std::uint32_t flags = WEFT_COMMUTATIVE | (exact ? WEFT_EXACT : 0) | (in_place ? WEFT_IN_PLACE : 0);
  const Bytes output = in_place ? operand : receives ? size : 0;
  return kernel != nullptr &&
         run(*comm, {Collective, flags, root, from, in_place ? 0 : operand, to, output, kernel, type.size()},
             request...);
}

[[gnu::always_inline]] inline bool reduce(auto... arguments) { return combine<WEFT_REDUCE>(arguments...); }

[[gnu::always_inline]] inline bool allreduce(const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op,
                                             auto... rest) {
  return combine<WEFT_ALLREDUCE>(from, to, count, type, op, WEFT_NOBODY, rest...);
}

[[gnu::always_inline]] inline bool reduce_scatter_block(const void* from, void* to, Count count, MPI_Datatype type,
                                                        MPI_Op op, auto... rest) {
  return combine<WEFT_REDUCE_SCATTER_BLOCK>(from, to, count, type, op, WEFT_NOBODY, rest...);
}

[[gnu::always_inline]] inline bool scan(const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op,
                                        auto... rest) {
  return combine<WEFT_SCAN>(from, to, count, type, op, WEFT_NOBODY, rest...);
}

[[gnu::always_inline]] inline bool exscan(const void* from, void* to, Count count, MPI_Datatype type, MPI_Op op,
                                          auto... rest) {
  return combine<WEFT_EXSCAN>(from, to, count, type, op, WEFT_NOBODY, rest...);
}

// A gather or a scatter. `own` is the size of this rank's buffer of one block, and `each` that of a block at the root.
template <weft_collective Collective>
[[gnu::always_inline]] inline bool rooted(const void* from, void* to, Bytes own, Bytes each, int root, MPI_Comm handle,
                                          auto... request) {
  constexpr bool gathers = Collective == WEFT_GATHER;
  Communicator* comm = engaged(handle);
  if (comm == nullptr || !check::is_peer(root, *comm)) return false;
  const bool is_root = root == number(comm->rank());
  const bool in_place = is_root && (gathers ? from : to) == MPI_IN_PLACE;
  Bytes all = 0;
  if (is_root && (each < 0 || (!in_place && own != each) || __builtin_mul_overflow(each, comm->size(), &all))) {
    return false;
  }
  if (in_place) own = 0;
  const std::uint32_t flags = in_place ? WEFT_IN_PLACE : 0;
  return own >= 0 &&
         run(*comm, {Collective, flags, root, from, gathers ? own : all, to, gathers ? all : own}, request...);
}

[[gnu::always_inline]] inline bool gather(const void* from, Count from_count, MPI_Datatype from_type, void* to,
                                          Count to_count, MPI_Datatype to_type, auto... rest) {
  return rooted<WEFT_GATHER>(from, to, plain_size(from, from_count, from_type), plain_size(to, to_count, to_type),
                             rest...);
}

[[gnu::always_inline]] inline bool scatter(const void* from, Count from_count, MPI_Datatype from_type, void* to,
                                           Count to_count, MPI_Datatype to_type, auto... rest) {
  return rooted<WEFT_SCATTER>(from, to, plain_size(to, to_count, to_type), plain_size(from, from_count, from_type),
                              rest...);
}

// An allgather or an all-to-all.
[[gnu::always_inline]] inline bool exchange(weft_collective collective, const void* from, Bytes sent, void* to,
                                            Bytes expected, MPI_Comm handle, auto... request) {
  Communicator* comm = engaged(handle);
  Bytes total = 0;
  if (comm == nullptr || sent < 0 || sent != expected || from == to) return false;
  return !__builtin_mul_overflow(sent, comm->size(), &total) &&
         run(*comm, {collective, 0, WEFT_NOBODY, from, collective == WEFT_ALLTOALL ? total : sent, to, total},
             request...);
}

[[gnu::always_inline]] inline bool allgather(const void* from, Count from_count, MPI_Datatype from_type, void* to,
                                             Count to_count, MPI_Datatype to_type, MPI_Comm handle, auto... request) {
  return exchange(WEFT_ALLGATHER, from, plain_size(from, from_count, from_type), to, plain_size(to, to_count, to_type),
                  handle, request...);
}

[[gnu::always_inline]] inline bool alltoall(const void* from, Count from_count, MPI_Datatype from_type, void* to,
                                            Count to_count, MPI_Datatype to_type, MPI_Comm handle, auto... request) {
  return exchange(WEFT_ALLTOALL, from, plain_size(from, from_count, from_type), to, plain_size(to, to_count, to_type),
                  handle, request...);
}

}  // namespace weft::mpi::shortcut
