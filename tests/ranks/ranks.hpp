// What multi-rank tests share: short names for a rank's place, and a way to look at the error that a call returns.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>

namespace ranks {

inline int rank_in(MPI_Comm communicator = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

inline int size_of(MPI_Comm communicator = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  return size;
}

// As the test was launched, not as the library tells it.
inline int ranks_per_node() {
  const char* setting = std::getenv("WEFT_SPLIT_HOST");
  const long split = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return split > 0 ? static_cast<int>(split) : size_of();
}

inline int class_of(int error) {
  int error_class = 0;
  MPI_Error_class(error, &error_class);
  return error_class;
}

// While one exists, errors on the predefined communicators, and on those made from them meanwhile, are returned.
class ErrorsReturn {
 public:
  ErrorsReturn() { set(MPI_ERRORS_RETURN); }
  ErrorsReturn(const ErrorsReturn&) = delete;
  ErrorsReturn& operator=(const ErrorsReturn&) = delete;
  ~ErrorsReturn() { set(MPI_ERRORS_ARE_FATAL); }

 private:
  static void set(MPI_Errhandler handler) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  }
};

}  // namespace ranks
