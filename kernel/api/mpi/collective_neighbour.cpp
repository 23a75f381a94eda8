// The neighbourhood collectives, which are all one exchange of listed blocks.
#include "kernel/api/mpi/collective_call.hpp"

namespace weft::mpi {
namespace {

// One buffer for all neighbours, or one after another for each.
struct Shared {
  const RawBuffer& buffer;
};
struct Consecutive {
  const RawBuffer& buffer;
};

using Add = void (Schedule::*)(const Buffer&);

Result<> list(CollectiveCall& call, Add add, const Shared& blocks, int count) {
  for (int index = 0; index < count; ++index) (call.schedule().*add)(WEFT_TRY(blocks.buffer.check()));
  return {};
}

Result<> list(CollectiveCall& call, Add add, const Consecutive& blocks, int count) {
  const RawBuffer& first = blocks.buffer;
  const Buffer all = WEFT_TRY(repeated(first, count));
  const Bytes each = count > 0 ? all.size() / count : 0;
  for (int index = 0; index < count; ++index) (call.schedule().*add)(all.part(index * each, each));
  return {};
}

Result<> list(CollectiveCall& call, Add add, const BlockList& blocks, int count) {
  return add == &Schedule::add_input_block ? call.list_input(blocks, count) : call.list_output(blocks, count);
}

Result<Handle> exchange(const auto& from, const auto& to, Communicator& comm, Form form) {
  if (comm.topology() == nullptr) {
    return fail(MPI_ERR_TOPOLOGY, "the communicator has no topology, and so no neighbours");
  }
  const Neighbours neighbours = comm.topology()->neighbours();
  CollectiveCall call(comm, WEFT_NEIGHBOUR_EXCHANGE, form);
  call->set_neighbours(neighbours);
  WEFT_TRY(list(call, &Schedule::add_input_block, from, static_cast<int>(neighbours.destinations.size())));
  WEFT_TRY(list(call, &Schedule::add_output_block, to, static_cast<int>(neighbours.sources.size())));
  return call.submit();
}

}  // namespace

Result<Handle> neighbor_allgather(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form) {
  return exchange(Shared{from}, Consecutive{to}, comm, form);
}

Result<Handle> neighbor_allgatherv(const RawBuffer& from, void* to, Integers counts, Integers displacements,
                                   MPI_Datatype type, Communicator& comm, Form form) {
  return exchange(Shared{from}, BlockList{to, counts, displacements, type}, comm, form);
}

Result<Handle> neighbor_alltoall(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form) {
  return exchange(Consecutive{from}, Consecutive{to}, comm, form);
}

Result<Handle> neighbor_alltoallv(const void* from, Integers from_counts, Integers from_displacements,
                                  MPI_Datatype from_type, void* to, Integers to_counts, Integers to_displacements,
                                  MPI_Datatype to_type, Communicator& comm, Form form) {
  return exchange(BlockList{from, from_counts, from_displacements, from_type},
                  BlockList{to, to_counts, to_displacements, to_type}, comm, form);
}

Result<Handle> neighbor_alltoallw(const void* from, Integers from_counts, const MPI_Aint* from_displacements,
                                  const MPI_Datatype* from_types, void* to, Integers to_counts,
                                  const MPI_Aint* to_displacements, const MPI_Datatype* to_types, Communicator& comm,
                                  Form form) {
  return exchange(BlockList{from, from_counts, from_displacements, {}, from_types},
                  BlockList{to, to_counts, to_displacements, {}, to_types}, comm, form);
}

}  // namespace weft::mpi
