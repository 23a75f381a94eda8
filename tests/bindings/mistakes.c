// Makes the mistake that its argument names, under the fatal error handler.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int value;

static void use_null_communicator(void) { MPI_Comm_rank(MPI_COMM_NULL, &value); }

int main(int argc, char** argv) {
  const char* mistake = argv[argc - 1];
  if (strcmp(mistake, "early") == 0) MPI_Comm_rank(MPI_COMM_WORLD, &value);
  MPI_Init(NULL, NULL);
  if (strcmp(mistake, "rank") == 0) MPI_Send(&value, 1, MPI_INT, 7, 0, MPI_COMM_WORLD);
  if (strcmp(mistake, "stale") == 0) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm stale = comm;
    MPI_Comm_free(&comm);
    MPI_Comm_rank(stale, &value);
  }
  if (strcmp(mistake, "member") == 0) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_DATATYPE_NULL}, &type);
  }
  if (strcmp(mistake, "raised") == 0) {
    MPI_Add_error_class(&value);
    MPI_Add_error_string(value, "the mesh is tangled");
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, value);
  }
  if (strcmp(mistake, "at_exit") == 0) {
    // An earlier failure makes this thread's state, which must then outlast the start of exit().
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Send(&value, -1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    return atexit(use_null_communicator);
  }
  MPI_Finalize();
  if (strcmp(mistake, "late") == 0) MPI_Comm_rank(MPI_COMM_WORLD, &value);
  return 0;
}
