// The collectives that combine data.
#include "kernel/api/mpi/collective_call.hpp"

namespace weft::mpi {
namespace {

// A buffer that does not count on this rank is left out.
struct Vector {
  const void* address;
  Count count;
};

[[gnu::always_inline]] inline Result<Handle> combine(CollectiveCall& call, std::optional<Vector> from,
                                                     std::optional<Vector> to, const Datatype& type,
                                                     const Reduction& op) {
  if (op.which() == Operator::replace || op.which() == Operator::no_operation) {
    return fail(MPI_ERR_OP, "MPI_REPLACE and MPI_NO_OP serve only one-sided accumulates");
  }
  Result<Reducer> reducer = op.resolve(type);
  if (!reducer) return reducer.error();
  call->set_reducer(std::move(*reducer));
  const auto check = [&](const void* address, Count count, const BufferNames& names) {
    return RawBuffer{address, count, from_handle<MPI_Datatype>(type.handle()), names}.check();
  };
  if (from && to && call.in_place(from->address)) {
    call->set_output(WEFT_TRY(check(to->address, from->count, receive_names)));
  } else {
    const Buffer input = from ? WEFT_TRY(check(from->address, from->count, send_names)) : Buffer();
    const Buffer output = to ? WEFT_TRY(check(to->address, to->count, receive_names)) : Buffer();
    WEFT_TRY(check_apart(input, output));
    call->set_input(input);
    call->set_output(output);
  }
  return call.submit(&op);
}

Result<> check_one_group(const Communicator& comm) {
  return comm.inter() ? fail(MPI_ERR_COMM, "a scan needs an intracommunicator") : Result<>();
}

}  // namespace

Result<Handle> reduce(const void* from, void* to, Count count, const Datatype& type, const Reduction& op, Rank root,
                      Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_REDUCE, form);
  const bool is_root = call->set_root(root);
  // Beside the root of an intercommunicator, the datatype and the operation need not suit each other.
  if (call->in_root_group() && !is_root) return call.submit();
  return combine(call, call->in_root_group() ? std::nullopt : std::optional(Vector{from, count}),
                 is_root ? std::optional(Vector{to, count}) : std::nullopt, type, op);
}

Result<Handle> allreduce(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                         Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_ALLREDUCE, form);
  return combine(call, Vector{from, count}, Vector{to, count}, type, op);
}

Result<Handle> reduce_scatter_block(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                                    Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_REDUCE_SCATTER_BLOCK, form);
  Count total = 0;
  if (__builtin_mul_overflow(count, comm.size(), &total)) {
    return fail(MPI_ERR_COUNT, "recvcount is {}, which is too large for {} ranks", count, comm.size());
  }
  return combine(call, Vector{from, total}, Vector{to, count}, type, op);
}

Result<Handle> reduce_scatter(const void* from, void* to, Integers counts, const Datatype& type, const Reduction& op,
                              Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_REDUCE_SCATTER, form);
  if (counts.null()) return check::null_pointer("recvcounts");
  Count total = 0;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Count count = WEFT_TRY(check::count(counts[rank], "an element of recvcounts"));
    Bytes share = 0;
    if (__builtin_add_overflow(total, count, &total) || __builtin_mul_overflow(count, type.size(), &share)) {
      return fail(MPI_ERR_COUNT, "recvcounts add up to more than any memory holds");
    }
    call->add_share(share);
  }
  return combine(call, Vector{from, total}, Vector{to, counts[number(comm.rank())]}, type, op);
}

Result<Handle> scan(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                    Communicator& comm, Form form) {
  WEFT_TRY(check_one_group(comm));
  CollectiveCall call(comm, WEFT_SCAN, form);
  return combine(call, Vector{from, count}, Vector{to, count}, type, op);
}

Result<Handle> exscan(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                      Communicator& comm, Form form) {
  WEFT_TRY(check_one_group(comm));
  CollectiveCall call(comm, WEFT_EXSCAN, form);
  const bool uses_output = comm.rank() != Rank{0} || from == MPI_IN_PLACE;
  return combine(call, Vector{from, count}, uses_output ? std::optional(Vector{to, count}) : std::nullopt, type, op);
}

}  // namespace weft::mpi
