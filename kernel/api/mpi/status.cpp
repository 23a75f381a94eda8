#include "kernel/api/mpi/status.hpp"

namespace weft::mpi {
namespace {

Result<> assign(int& to, int value) {
  to = value;
  return {};
}

}  // namespace

Result<> status_get_source(const Status& status, int& source) { return assign(source, status.MPI_SOURCE); }
Result<> status_get_tag(const Status& status, int& tag) { return assign(tag, status.MPI_TAG); }
Result<> status_get_error(const Status& status, int& error) { return assign(error, status.MPI_ERROR); }
Result<> test_cancelled(const Status& status, int& flag) { return assign(flag, was_cancelled(status)); }

Result<> status_set_source(Status& status, int source) { return assign(status.MPI_SOURCE, source); }
Result<> status_set_tag(Status& status, int tag) { return assign(status.MPI_TAG, tag); }
Result<> status_set_error(Status& status, int error) { return assign(status.MPI_ERROR, error); }

Result<> status_set_cancelled(Status& status, bool flag) {
  set_cancelled(status, flag);
  return {};
}

}  // namespace weft::mpi
