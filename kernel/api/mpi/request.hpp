// Starting, completing and cancelling requests, and generalized requests.
#pragma once

#include <span>

#include "kernel/error/result.hpp"
#include "kernel/object/object.hpp"
#include "kernel/request/status.hpp"

namespace weft::mpi {

using Requests = std::span<MPI_Request>;
using ConstRequests = std::span<const MPI_Request>;

Result<> wait(MPI_Request& request, Status* status);
Result<> test(MPI_Request& request, int& flag, Status* status);
Result<> request_get_status(MPI_Request request, int& flag, Status* status);

// These are in completion.hpp, and the kernel has them for the standard's types. Given constant handles, the tests are
// the get-status calls.
template <class AbiHandle, class AbiStatus>
Result<> waitall(std::span<AbiHandle> requests, AbiStatus* statuses);
template <class AbiHandle, class AbiStatus>
Result<> waitany(std::span<AbiHandle> requests, int& index, AbiStatus* status);
template <class AbiHandle, class AbiStatus>
Result<> waitsome(std::span<AbiHandle> requests, int& count, std::span<int> indices, AbiStatus* statuses);
template <class AbiHandle, class AbiStatus>
Result<> testall(std::span<AbiHandle> requests, int& flag, AbiStatus* statuses);
template <class AbiHandle, class AbiStatus>
Result<> testany(std::span<AbiHandle> requests, int& index, int& flag, AbiStatus* status);
template <class AbiHandle, class AbiStatus>
Result<> testsome(std::span<AbiHandle> requests, int& count, std::span<int> indices, AbiStatus* statuses);
template <class AbiHandle>
Result<> startall(std::span<AbiHandle> requests);

Result<> start(MPI_Request& request);
Result<> cancel(MPI_Request& request);
Result<> request_free(MPI_Request& request);

Result<Handle> grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                              MPI_Grequest_cancel_function* cancel, void* state);
Result<> grequest_complete(MPI_Request request);

}  // namespace weft::mpi
