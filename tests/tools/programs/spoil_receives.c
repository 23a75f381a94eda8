/* Linked into a program, makes every MPI_Recv deliver one wrong bit. */
#include <mpi.h>

int MPI_Recv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  const int error = PMPI_Recv(buffer, count, type, source, tag, comm, status);
  if (count > 0) ((char*)buffer)[count - 1] ^= 1;
  return error;
}
