// Reading and setting a status.
#pragma once

#include "kernel/error/result.hpp"
#include "kernel/request/status.hpp"

namespace weft::mpi {

Result<> status_get_source(const Status& status, int& source);
Result<> status_get_tag(const Status& status, int& tag);
Result<> status_get_error(const Status& status, int& error);
Result<> test_cancelled(const Status& status, int& flag);

Result<> status_set_source(Status& status, int source);
Result<> status_set_tag(Status& status, int tag);
Result<> status_set_error(Status& status, int error);
Result<> status_set_cancelled(Status& status, bool flag);

}  // namespace weft::mpi
