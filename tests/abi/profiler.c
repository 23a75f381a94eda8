/* A library that is linked before MPI, to see its calls. Its thread-local storage is as large as jemalloc's. */
#include <mpi.h>
#include <stdio.h>

__attribute__((tls_model("initial-exec"))) __thread char storage[4096];

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  storage[count] = 1;
  fputs(datatype == MPI_INT && comm == MPI_COMM_WORLD ? "seen\n" : "garbled\n", stderr);
  return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}
