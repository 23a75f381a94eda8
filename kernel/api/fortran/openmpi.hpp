// The conventions of Fortran programs that were compiled for Open MPI.
#pragma once

#include <mpi.h>

#include "kernel/api/fortran/sentinel.hpp"

// Its tools wrap the Fortran procedures too, and would see a call twice.
#define WEFT_C(function) P##function

extern "C" int mpi_fortran_bottom_[], mpi_fortran_in_place_[], mpi_fortran_buffer_automatic_[],
    mpi_fortran_status_ignore_[], mpi_fortran_statuses_ignore_[], mpi_fortran_errcodes_ignore_[],
    mpi_fortran_unweighted_[], mpi_fortran_weights_empty_[];
extern "C" char mpi_fortran_argv_null_[], mpi_fortran_argvs_null_[];

namespace weft::fortran {

constexpr bool handles_are_numbers = false;
constexpr int predefined_key_shift = 0;
constexpr int status_size = sizeof(MPI_Status) / sizeof(int);

constexpr Sentinel bottom{mpi_fortran_bottom_};
constexpr Sentinel in_place{mpi_fortran_in_place_};
constexpr Sentinel buffer_automatic{mpi_fortran_buffer_automatic_};
constexpr Sentinel status_ignore{mpi_fortran_status_ignore_};
constexpr Sentinel statuses_ignore{mpi_fortran_statuses_ignore_};
constexpr Sentinel errcodes_ignore{mpi_fortran_errcodes_ignore_};
constexpr Sentinel unweighted{mpi_fortran_unweighted_};
constexpr Sentinel weights_empty{mpi_fortran_weights_empty_};
constexpr Sentinel argv_null{mpi_fortran_argv_null_};
constexpr Sentinel argvs_null{mpi_fortran_argvs_null_};

}  // namespace weft::fortran
