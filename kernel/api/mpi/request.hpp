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
Result<> waitall(Requests requests, Status* statuses);
Result<> waitany(Requests requests, int& index, Status* status);
Result<> waitsome(Requests requests, int& count, std::span<int> indices, Status* statuses);

Result<> test(MPI_Request& request, int& flag, Status* status);
Result<> testall(Requests requests, int& flag, Status* statuses);
Result<> testany(Requests requests, int& index, int& flag, Status* status);
Result<> testsome(Requests requests, int& count, std::span<int> indices, Status* statuses);

Result<> request_get_status(MPI_Request request, int& flag, Status* status);
Result<> request_get_status_all(ConstRequests requests, int& flag, Status* statuses);
Result<> request_get_status_any(ConstRequests requests, int& index, int& flag, Status* status);
Result<> request_get_status_some(ConstRequests requests, int& count, std::span<int> indices, Status* statuses);

Result<> start(MPI_Request& request);
Result<> startall(Requests requests);
Result<> cancel(MPI_Request& request);
Result<> request_free(MPI_Request& request);

Result<Handle> grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                              MPI_Grequest_cancel_function* cancel, void* state);
Result<> grequest_complete(MPI_Request request);

}  // namespace weft::mpi
