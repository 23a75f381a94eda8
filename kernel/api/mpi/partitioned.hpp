// The entry points for partitioned sends and receives.
#pragma once

#include <span>

#include "kernel/communicator/communicator.hpp"
#include "kernel/datatype/datatype.hpp"
#include "kernel/object/info.hpp"

namespace weft::mpi {

Result<Handle> psend_init(const void* address, int partitions, Count count, const Datatype& type, Rank to, Tag tag,
                          Communicator& comm, const Info& hints);
Result<Handle> precv_init(void* address, int partitions, Count count, const Datatype& type, Rank from, Tag tag,
                          Communicator& comm, const Info& hints);

Result<> pready(int partition, MPI_Request request);
Result<> pready_range(int low, int high, MPI_Request request);
Result<> pready_list(std::span<const int> partitions, MPI_Request request);
Result<> parrived(MPI_Request request, int partition, int& arrived);

}  // namespace weft::mpi
