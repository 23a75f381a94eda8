/* Says which library it runs on, after a sum over all ranks. It may then run a command, or spawn a program. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int greet(int count, char** arguments) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int rank = 0;
  int size = 0;
  int sum = 1;
  int length = 0;
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Get_library_version(version, &length);
  printf("%d of %d: %s\n", rank, sum, version);
  fflush(stdout);
  MPI_Comm_get_parent(&other);
  if (count == 3 && strcmp(arguments[1], "run") == 0 && system(arguments[2]) != 0) return 1;
  if (count == 3 && strcmp(arguments[1], "spawn") == 0) {
    MPI_Comm_spawn(arguments[2], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
  }
  if (other != MPI_COMM_NULL) MPI_Comm_disconnect(&other);
  MPI_Finalize();
  return sum == size ? 0 : 1;
}

#ifndef LIBRARY
int main(int count, char** arguments) { return greet(count, arguments); }
#endif
