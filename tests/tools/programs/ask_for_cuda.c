/* Prints what Weft says of CUDA, and how many of the libraries that serve GPUs it has loaded after many messages. */
#include <mpi-ext.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const int early = MPIX_Query_cuda_support();
  MPI_Init(NULL, NULL);
  for (int sent = 0, received = 0; sent < 1000; ++sent) {
    MPI_Sendrecv(&sent, 1, MPI_INT, 0, 0, &received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
  int loaded = 0;
  char line[4096];
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps) != NULL) {
    loaded += strstr(line, "libweft-marker") != NULL || strstr(line, "libcuda") != NULL;
  }
  fclose(maps);
  printf("compiled %d, early %d, now %d, loaded %d\n", MPIX_CUDA_AWARE_SUPPORT, early, MPIX_Query_cuda_support(),
         loaded);
  return MPI_Finalize();
}
