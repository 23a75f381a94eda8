// The collectives. Each entry point serves the blocking, nonblocking and persistent call, and the last two get a
// request.
#pragma once

#include "kernel/api/mpi/check.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/object/integers.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/schedule/form.hpp"

namespace weft::mpi {

Result<Handle> barrier(Communicator& comm, Form form);
Result<Handle> bcast(const RawBuffer& data, Rank root, Communicator& comm, Form form);

Result<Handle> gather(const RawBuffer& from, const RawBuffer& to, Rank root, Communicator& comm, Form form);
Result<Handle> gatherv(const RawBuffer& from, void* to, Integers counts, Integers displacements, MPI_Datatype type,
                       Rank root, Communicator& comm, Form form);
Result<Handle> scatter(const RawBuffer& from, const RawBuffer& to, Rank root, Communicator& comm, Form form);
Result<Handle> scatterv(const void* from, Integers counts, Integers displacements, MPI_Datatype type,
                        const RawBuffer& to, Rank root, Communicator& comm, Form form);
Result<Handle> allgather(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form);
Result<Handle> allgatherv(const RawBuffer& from, void* to, Integers counts, Integers displacements, MPI_Datatype type,
                          Communicator& comm, Form form);
Result<Handle> alltoall(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form);
Result<Handle> alltoallv(const void* from, Integers from_counts, Integers from_displacements, MPI_Datatype from_type,
                         void* to, Integers to_counts, Integers to_displacements, MPI_Datatype to_type,
                         Communicator& comm, Form form);
Result<Handle> alltoallw(const void* from, Integers from_counts, Integers from_displacements,
                         const MPI_Datatype* from_types, void* to, Integers to_counts, Integers to_displacements,
                         const MPI_Datatype* to_types, Communicator& comm, Form form);

Result<Handle> reduce(const void* from, void* to, Count count, const Datatype& type, const Reduction& op, Rank root,
                      Communicator& comm, Form form);
Result<Handle> allreduce(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                         Communicator& comm, Form form);
Result<Handle> reduce_scatter_block(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                                    Communicator& comm, Form form);
Result<Handle> reduce_scatter(const void* from, void* to, Integers counts, const Datatype& type, const Reduction& op,
                              Communicator& comm, Form form);
Result<Handle> scan(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                    Communicator& comm, Form form);
Result<Handle> exscan(const void* from, void* to, Count count, const Datatype& type, const Reduction& op,
                      Communicator& comm, Form form);

Result<Handle> neighbor_allgather(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form);
Result<Handle> neighbor_allgatherv(const RawBuffer& from, void* to, Integers counts, Integers displacements,
                                   MPI_Datatype type, Communicator& comm, Form form);
Result<Handle> neighbor_alltoall(const RawBuffer& from, const RawBuffer& to, Communicator& comm, Form form);
Result<Handle> neighbor_alltoallv(const void* from, Integers from_counts, Integers from_displacements,
                                  MPI_Datatype from_type, void* to, Integers to_counts, Integers to_displacements,
                                  MPI_Datatype to_type, Communicator& comm, Form form);
Result<Handle> neighbor_alltoallw(const void* from, Integers from_counts, const MPI_Aint* from_displacements,
                                  const MPI_Datatype* from_types, void* to, Integers to_counts,
                                  const MPI_Aint* to_displacements, const MPI_Datatype* to_types, Communicator& comm,
                                  Form form);

}  // namespace weft::mpi
