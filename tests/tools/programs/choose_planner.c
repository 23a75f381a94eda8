/* Names the collective plugin through MPI_T, and then uses it. */
#include <mpi.h>
#include <stddef.h>

int main(int argc, char** argv) {
  int number = 0;
  MPI_T_cvar_handle handle;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &number) != MPI_SUCCESS) return 1;
  MPI_T_cvar_get_index("collective", &number);
  MPI_T_cvar_handle_alloc(number, NULL, &handle, &number);
  MPI_T_cvar_write(handle, argv[1]);
  MPI_T_finalize();

  number = 1;
  MPI_Init(&argc, &argv);
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return MPI_Finalize();
}
