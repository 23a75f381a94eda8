// Collectives on raw bytes, for the kernel's own use. On two groups they mean what MPI's do on an intercommunicator.
#pragma once

#include <memory>
#include <span>

#include "kernel/error/result.hpp"
#include "kernel/request/operation.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

Result<> barrier(Team& team);
// The same as an operation, which need not start before the team's next.
std::unique_ptr<Operation> make_barrier(Team& team);

// On two groups, `root` is MPI_ROOT, MPI_PROC_NULL or a remote rank.
Result<> broadcast(Team& team, void* data, Bytes size, Rank root);
// The same as an operation to launch, or to drive from inside another. It takes its place in the team's order now.
Result<std::unique_ptr<Operation>> make_broadcast(Team& team, void* data, Bytes size, Rank root);

// Blocks lie back to back in rank order, and `each` is the size of one. A `from` may be MPI_IN_PLACE in one group.
Result<> allgather(Team& team, const void* from, void* to, Bytes each);
Result<> allgatherv(Team& team, const void* from, Bytes from_size, void* to, std::span<const Bytes> to_sizes);
Result<> alltoall(Team& team, const void* from, void* to, Bytes each);
Result<> alltoallv(Team& team, const void* from, std::span<const Bytes> from_sizes, void* to,
                   std::span<const Bytes> to_sizes);

}  // namespace weft
