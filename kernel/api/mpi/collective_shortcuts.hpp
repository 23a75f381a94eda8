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

template <class Inputs, class Outputs>
[[gnu::always_inline]] inline bool run_listed(Communicator& comm, const PlainCall& call, Inputs inputs, Outputs outputs,
                                              auto... request) {
  if (((request == nullptr) || ...)) return false;
  constexpr bool is_even = std::is_same_v<Inputs, Unlisted> && std::is_same_v<Outputs, Unlisted>;
  const bool ran = comm.team().engagement() != nullptr
                       ? Engagement::run_plainly < sizeof...(request) == 0 > (comm.team(), call, inputs, outputs)
                       : is_even && run_alone(comm, call);
  if (ran) ((*request = from_handle<MPI_Request>(RequestPool::finished_send)), ...);
  return ran;
}

[[gnu::always_inline]] inline bool run(Communicator& comm, const PlainCall& call, auto... request) {
  return run_listed(comm, call, Unlisted{}, Unlisted{}, request...);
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

// Any reduction. Only a reduce has a root, and only a reduce-scatter of uneven blocks an array of counts.
template <weft_collective Collective>
[[gnu::always_inline]] inline bool combine(const void* from, void* to, auto counts, MPI_Datatype type_handle,
                                           MPI_Op op_handle, int root, MPI_Comm handle, auto... request) {
  constexpr bool has_shares = Collective == WEFT_REDUCE_SCATTER;
  Communicator* comm = engaged(handle);
  if (comm == nullptr || (Collective == WEFT_REDUCE && !check::is_peer(root, *comm))) return false;
  const int rank = number(comm->rank());
  Count count = 0;
  if constexpr (has_shares) {
    count = counts != nullptr ? counts[rank] : -1;
  } else {
    count = counts;
  }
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
  if (kernel == nullptr) return false;
  const PlainCall call{Collective, flags, root, from, in_place ? 0 : operand, to, output, kernel, type.size()};
  if constexpr (has_shares) {
    return run_listed(*comm, call, Shares{counts}, Unlisted{}, request...);
  } else {
    return run(*comm, call, request...);
  }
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

[[gnu::always_inline]] inline bool reduce_scatter(const void* from, void* to, auto counts, MPI_Datatype type, MPI_Op op,
                                                  auto... rest) {
  return combine<WEFT_REDUCE_SCATTER>(from, to, counts, type, op, WEFT_NOBODY, rest...);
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

// The blocks of a v form.
template <class Counts, class Displacements>
class Listing {
 public:
  [[gnu::always_inline]] Listing(const void* address, Counts counts, Displacements displacements, MPI_Datatype type)
      : address_(address), counts_(counts), displacements_(displacements), unit_(plain_size(address, 1, type)) {}

  bool is_plain() const { return unit_ > 0 && counts_ != nullptr && displacements_ != nullptr; }
  [[gnu::always_inline]] Buffer operator()(int rank) const {
    const Count count = counts_[rank];
    // Programs leave the displacement of an empty block unset.
    if (count <= 0 || count > INT_MAX) return {nullptr, count == 0 ? 0 : -1};
    return {displaced(address_, displacements_[rank] * unit_), count * unit_};
  }

 private:
  const void* address_;
  Counts counts_;
  Displacements displacements_;
  Bytes unit_;
};

// A gather, a scatter or an allgather of uneven blocks. `own` is this rank's buffer of one block.
template <weft_collective Collective>
[[gnu::always_inline]] inline bool uneven(const void* own, Bytes size, auto blocks, int root, MPI_Comm handle,
                                          auto... request) {
  Communicator* comm = engaged(handle);
  if (comm == nullptr || (Collective != WEFT_ALLGATHERV && !check::is_peer(root, *comm))) return false;
  const int rank = number(comm->rank());
  const bool has_blocks = Collective == WEFT_ALLGATHERV || root == rank;
  const bool in_place = has_blocks && own == MPI_IN_PLACE;
  if (!in_place && size < 0) return false;
  PlainCall call{Collective, in_place ? std::uint32_t{WEFT_IN_PLACE} : 0, root};
  if (!in_place && Collective == WEFT_SCATTERV) {
    call.output = const_cast<void*>(own);
    call.output_size = size;
  } else if (!in_place) {
    call.input = own;
    call.input_size = size;
  }
  if (!has_blocks) return run(*comm, call, request...);
  if (!blocks.is_plain() || (!in_place && blocks(rank).size() != size)) return false;
  return Collective == WEFT_SCATTERV ? run_listed(*comm, call, blocks, Unlisted{}, request...)
                                     : run_listed(*comm, call, Unlisted{}, blocks, request...);
}

[[gnu::always_inline]] inline bool gatherv(const void* from, Count count, MPI_Datatype from_type, void* to, auto counts,
                                           auto displacements, MPI_Datatype to_type, auto... rest) {
  return uneven<WEFT_GATHERV>(from, plain_size(from, count, from_type), Listing(to, counts, displacements, to_type),
                              rest...);
}

[[gnu::always_inline]] inline bool scatterv(const void* from, auto counts, auto displacements, MPI_Datatype from_type,
                                            void* to, Count count, MPI_Datatype to_type, auto... rest) {
  return uneven<WEFT_SCATTERV>(to, plain_size(to, count, to_type), Listing(from, counts, displacements, from_type),
                               rest...);
}

[[gnu::always_inline]] inline bool allgatherv(const void* from, Count count, MPI_Datatype from_type, void* to,
                                              auto counts, auto displacements, MPI_Datatype to_type, auto... rest) {
  return uneven<WEFT_ALLGATHERV>(from, plain_size(from, count, from_type), Listing(to, counts, displacements, to_type),
                                 WEFT_NOBODY, rest...);
}

[[gnu::always_inline]] inline bool alltoallv(const void* from, auto from_counts, auto from_displacements,
                                             MPI_Datatype from_type, void* to, auto to_counts, auto to_displacements,
                                             MPI_Datatype to_type, MPI_Comm handle, auto... request) {
  Communicator* comm = engaged(handle);
  const Listing inputs(from, from_counts, from_displacements, from_type);
  const Listing outputs(to, to_counts, to_displacements, to_type);
  if (comm == nullptr || !inputs.is_plain() || !outputs.is_plain()) return false;
  const int rank = number(comm->rank());
  return inputs(rank).size() == outputs(rank).size() &&
         run_listed(*comm, {WEFT_ALLTOALLV}, inputs, outputs, request...);
}

}  // namespace weft::mpi::shortcut
