/* A program with a profiler of its own, which counts MPI_Send. It is valid in every dialect of C and C++. */
#include <mpi.h>

static int sends;

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  ++sends;
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int main(void) {
  int value = 0;
  MPI_Fint world = MPI_Comm_c2f(MPI_COMM_WORLD);
  MPI_Init(NULL, NULL);
  MPI_Pcontrol(1, "on");
  MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_Comm_f2c(world));
  MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return sends == 1 ? 0 : 1;
}
