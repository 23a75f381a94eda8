/* Checks for programs whose ranks die, which end the whole job if they fail. */
#ifndef EXPECT_H
#define EXPECT_H

#include <mpi-ext.h>
#include <mpi.h>
#include <stdio.h>

static inline void expect_equal(long found, long expected, const char* text, int line) {
  if (found == expected) return;
  fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, text, found, expected);
  MPI_Abort(MPI_COMM_WORLD, 99);
}

#define EXPECT(found, expected) expect_equal(found, expected, #found, __LINE__)
#define OK(call) EXPECT(call, MPI_SUCCESS)

static inline int rank_in(MPI_Comm comm) {
  int rank = 0;
  OK(MPI_Comm_rank(comm, &rank));
  return rank;
}

static inline int size_of(MPI_Comm comm) {
  int size = 0;
  OK(MPI_Comm_size(comm, &size));
  return size;
}

#endif
