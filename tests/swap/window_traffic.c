// Adds to the next rank's counter until the file that the first argument names exists. The second is `threads` or
// `single`.
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  assert(argc == 3);
  int level = 0;
  int rank = 0;
  int size = 0;
  MPI_Init_thread(NULL, NULL, strcmp(argv[2], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long counter = 0;
  MPI_Win window;
  MPI_Win_create(&counter, sizeof counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(0, window);
  long rounds = 0;
  for (int ends = 0; !ends; ++rounds) {
    const long one = 1;
    long former = -1;
    MPI_Fetch_and_op(&one, &former, MPI_LONG, (rank + 1) % size, 0, MPI_SUM, window);
    MPI_Win_flush_all(window);
    assert(former == rounds);
    ends = access(argv[1], F_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &ends, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0 && rounds == 0) puts("ready"), fflush(stdout);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  assert(counter == rounds);
  return MPI_Finalize();
}
