// The collectives that only move data.
#include "kernel/api/mpi/collective_call.hpp"

namespace weft::mpi {
namespace {

// The rest of a gather or an allgather, once the output is described. Only a rank that `receives` has a block of its
// own.
Result<Handle> contribute(CollectiveCall& call, const RawBuffer& from, bool receives) {
  if (!receives || !call.in_place(from.address)) {
    const Buffer input = WEFT_TRY(from.check());
    if (receives) WEFT_TRY(call.check_own_block(input.size(), {}));
    call->set_input(input);
  }
  return call.submit();
}

Result<Handle> finish_gather(CollectiveCall& call, const RawBuffer& from, bool is_root) {
  return call->in_root_group() ? call.submit() : contribute(call, from, is_root);
}

Result<Handle> finish_scatter(CollectiveCall& call, const RawBuffer& to, bool is_root) {
  if (!call->in_root_group() && (!is_root || !call.in_place(to.address))) {
    const Buffer output = WEFT_TRY(to.check());
    call->set_output(output);
    if (is_root) WEFT_TRY(call.check_own_block({}, output.size()));
  }
  return call.submit();
}

Result<Handle> exchange(const BlockList& from, const BlockList& to, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_ALLTOALLV, form);
  WEFT_TRY(call.list_output(to, call.peer_count()));
  if (!call.in_place(from.address)) {
    WEFT_TRY(call.list_input(from, call.peer_count()));
    WEFT_TRY(call.check_own_block({}, {}));
  }
  return call.submit();
}

}  // namespace

Result<Handle> barrier(Communicator& comm, Form form) { return CollectiveCall(comm, WEFT_BARRIER, form).submit(); }

Result<Handle> bcast(const RawBuffer& data, Rank root, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_BROADCAST, form);
  if (call->set_root(root)) {
    call->set_input(WEFT_TRY(data.check()));
  } else if (!call->in_root_group()) {
    call->set_output(WEFT_TRY(data.check()));
  }
  return call.submit();
}

Result<Handle> gather(const RawBuffer& from, const RawBuffer& to, Rank root, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_GATHER, form);
  const bool is_root = call->set_root(root);
  if (is_root) call->set_output(WEFT_TRY(repeated(to, call.peer_count())));
  return finish_gather(call, from, is_root);
}

Result<Handle> gatherv(const RawBuffer& from, void* to, Integers counts, Integers displacements, MPI_Datatype type,
                       Rank root, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_GATHERV, form);
  const bool is_root = call->set_root(root);
  if (is_root) WEFT_TRY(call.list_output({to, counts, displacements, type}, call.peer_count()));
  return finish_gather(call, from, is_root);
}

Result<Handle> scatter(const RawBuffer& from, const RawBuffer& to, Rank root, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_SCATTER, form);
  const bool is_root = call->set_root(root);
  if (is_root) call->set_input(WEFT_TRY(repeated(from, call.peer_count())));
  return finish_scatter(call, to, is_root);
}

Result<Handle> scatterv(const void* from, Integers counts, Integers displacements, MPI_Datatype type,
                        const RawBuffer& to, Rank root, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_SCATTERV, form);
  const bool is_root = call->set_root(root);
  if (is_root) WEFT_TRY(call.list_input({from, counts, displacements, type}, call.peer_count()));
  return finish_scatter(call, to, is_root);
}

Result<Handle> allgather(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_ALLGATHER, form);
  call->set_output(WEFT_TRY(repeated(to, call.peer_count())));
  return contribute(call, from, true);
}

Result<Handle> allgatherv(const RawBuffer& from, void* to, Integers counts, Integers displacements, MPI_Datatype type,
                          Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_ALLGATHERV, form);
  WEFT_TRY(call.list_output({to, counts, displacements, type}, call.peer_count()));
  return contribute(call, from, true);
}

Result<Handle> alltoall(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form) {
  CollectiveCall call(comm, WEFT_ALLTOALL, form);
  const Buffer output = WEFT_TRY(repeated(to, call.peer_count()));
  call->set_output(output);
  if (!call.in_place(from.address)) {
    const Buffer input = WEFT_TRY(repeated(from, call.peer_count()));
    WEFT_TRY(check_apart(input, output));
    call->set_input(input);
    WEFT_TRY(call.check_own_block({}, {}));
  }
  return call.submit();
}

Result<Handle> alltoallv(const void* from, Integers from_counts, Integers from_displacements, MPI_Datatype from_type,
                         void* to, Integers to_counts, Integers to_displacements, MPI_Datatype to_type,
                         Communicator& comm, Form form) {
  return exchange({from, from_counts, from_displacements, from_type}, {to, to_counts, to_displacements, to_type}, comm,
                  form);
}

Result<Handle> alltoallw(const void* from, Integers from_counts, Integers from_displacements,
                         const MPI_Datatype* from_types, void* to, Integers to_counts, Integers to_displacements,
                         const MPI_Datatype* to_types, Communicator& comm, Form form) {
  return exchange({from, from_counts, from_displacements, {}, from_types},
                  {to, to_counts, to_displacements, {}, to_types}, comm, form);
}

}  // namespace weft::mpi
