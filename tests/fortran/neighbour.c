/* The C side of the Fortran test programs. */
#include <mpi.h>

void set_in_c_(MPI_Fint* comm, MPI_Fint* keyval, void* value) {
  MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *keyval, value);
}

void get_in_c_(MPI_Fint* comm, MPI_Fint* keyval, MPI_Aint* value) {
  MPI_Aint* held = 0;
  int found = 0;
  MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *keyval, &held, &found);
  *value = found ? *held : -1;
}

void key_from_c_(MPI_Fint* keyval) { MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, 0); }

void reverse_in_c_(MPI_Fint* comm, MPI_Fint* reversed) {
  MPI_Comm made;
  int rank = 0;
  MPI_Comm_rank(MPI_Comm_f2c(*comm), &rank);
  MPI_Comm_split(MPI_Comm_f2c(*comm), 0, -rank, &made);
  *reversed = MPI_Comm_c2f(made);
}

void wait_in_c_(MPI_Fint* request, MPI_Fint* status) {
  MPI_Request handle = MPI_Request_f2c(*request);
  MPI_Status filled;
  MPI_Wait(&handle, &filled);
  MPI_Status_c2f(&filled, status);
  *request = MPI_Request_c2f(handle);
}

void is_ignored_in_c_(MPI_Fint* status, MPI_Fint* ignored) {
  *ignored = status == MPI_F_STATUS_IGNORE;
#ifndef OPEN_MPI
  *ignored |= (void*)status == (void*)MPI_F08_STATUS_IGNORE;
#endif
}
