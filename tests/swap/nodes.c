// Prints which ranks share this one's node, as MPI and as the launcher's variables tell it.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int rank = 0;
  int local_rank = 0;
  int local_size = 0;
  int first = 0;
  MPI_Comm node;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local_rank);
  MPI_Comm_size(node, &local_size);
  MPI_Allreduce(&rank, &first, 1, MPI_INT, MPI_MIN, node);
  printf("%d: first %d, %d of %d, %s of %s\n", rank, first, local_rank, local_size, getenv("MPI_LOCALRANKID"),
         getenv("OMPI_COMM_WORLD_LOCAL_SIZE"));
  MPI_Comm_free(&node);
  return MPI_Finalize();
}
