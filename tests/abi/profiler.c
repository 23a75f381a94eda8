/* A library that is linked before MPI, to see its calls. Its thread-local storage is as large as jemalloc's. */
#include <mpi.h>
#include <stdio.h>

__attribute__((tls_model("initial-exec"))) __thread char storage[4096];

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm) {
  storage[count] = 1;
  fputs(type == MPI_INT && comm == MPI_COMM_WORLD ? "seen\n" : "garbled\n", stderr);
  return PMPI_Allreduce(in, out, count, type, operation, comm);
}
