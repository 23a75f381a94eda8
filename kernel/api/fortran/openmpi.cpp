#include "kernel/api/fortran/openmpi.hpp"

using weft::fortran::status_size;

extern "C" {
WEFT_SENTINEL int mpi_fortran_bottom_[1], mpi_fortran_in_place_[1], mpi_fortran_buffer_automatic_[1],
    mpi_fortran_status_ignore_[status_size], mpi_fortran_statuses_ignore_[status_size], mpi_fortran_errcodes_ignore_[1],
    mpi_fortran_unweighted_[1], mpi_fortran_weights_empty_[1];
WEFT_SENTINEL char mpi_fortran_argv_null_[1], mpi_fortran_argvs_null_[1];
}
