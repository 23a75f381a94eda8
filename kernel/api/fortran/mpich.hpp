// The conventions of Fortran programs that were compiled for MPICH.
#pragma once

#include <mpi.h>

#include "kernel/api/fortran/sentinel.hpp"

// Its tools wrap only the C functions.
#define WEFT_C(function) function

extern "C" {
// The common blocks.
extern int mpipriv1_[7], mpipriv2_[6], mpifcmb5_[], mpifcmb9_[], mpifcmba_[];
extern char mpiprivc_[2];
// The variables of mpi_f08.
extern int MPIR_F08_MPI_BOTTOM[], MPIR_F08_MPI_IN_PLACE[], MPIR_F08_MPI_STATUS_IGNORE_OBJ[],
    MPIR_F08_MPI_STATUSES_IGNORE_OBJ[], __mpi_f08_link_constants_MOD_mpi_buffer_automatic[],
    __mpi_f08_link_constants_MOD_mpi_errcodes_ignore[], __mpi_f08_link_constants_MOD_mpi_unweighted[],
    __mpi_f08_link_constants_MOD_mpi_weights_empty[];
extern char __mpi_f08_link_constants_MOD_mpi_argv_null[], __mpi_f08_link_constants_MOD_mpi_argvs_null[];
}

namespace weft::fortran {

// Only files are not the same integers in C.
inline int c_handle(int number, int (* /*convert*/)(int)) { return number; }
inline int fortran_handle(int handle, int (* /*convert*/)(int)) { return handle; }
inline MPI_File c_handle(int number, MPI_File (*convert)(int)) { return convert(number); }
inline int fortran_handle(MPI_File handle, int (*convert)(MPI_File)) { return convert(handle); }

constexpr int predefined_key_shift = 1;
constexpr int status_size = sizeof(MPI_Status) / sizeof(int);

constexpr Sentinel bottom{mpipriv1_, MPIR_F08_MPI_BOTTOM};
constexpr Sentinel in_place{mpipriv1_ + 1, MPIR_F08_MPI_IN_PLACE};
constexpr Sentinel buffer_automatic{mpifcmba_, __mpi_f08_link_constants_MOD_mpi_buffer_automatic};
constexpr Sentinel status_ignore{mpipriv1_ + 2, MPIR_F08_MPI_STATUS_IGNORE_OBJ};
constexpr Sentinel statuses_ignore{mpipriv2_, MPIR_F08_MPI_STATUSES_IGNORE_OBJ};
constexpr Sentinel errcodes_ignore{mpipriv2_ + status_size, __mpi_f08_link_constants_MOD_mpi_errcodes_ignore};
constexpr Sentinel unweighted{mpifcmb5_, __mpi_f08_link_constants_MOD_mpi_unweighted};
constexpr Sentinel weights_empty{mpifcmb9_, __mpi_f08_link_constants_MOD_mpi_weights_empty};
constexpr Sentinel argv_null{mpiprivc_ + 1, __mpi_f08_link_constants_MOD_mpi_argv_null};
constexpr Sentinel argvs_null{mpiprivc_, __mpi_f08_link_constants_MOD_mpi_argvs_null};

// The kernel's number for it, or 0. The generated code defines this.
int predefined_handle(int number);

}  // namespace weft::fortran
