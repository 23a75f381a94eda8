/* Stands for the user's program in the manual's examples. Where UNTIL names a file, it exchanges messages until that
   file exists, says so once it is under way, and only then makes its first window and file. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void use_window_and_file(const char* name, int rank, int size) {
  int* mine = NULL;
  MPI_Win window;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&mine, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);

  MPI_File file;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  const char digit = (char)('0' + *mine);
  MPI_File_write_at_all(file, rank, &digit, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Win_free(&window);
}

int main(void) {
  const char* const until = getenv("UNTIL");
  int rank = 0;
  int size = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int round = 0, done = 0; !done; ++round) {
    done = until == NULL || access(until, F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (until != NULL && round == 0 && rank == 0) puts("ready");
    usleep(2000);
  }
  if (until != NULL) use_window_and_file(until, rank, size);
  MPI_Finalize();
}
