! Programs written for Open MPI look here for the extensions, which mpif.h declares.
