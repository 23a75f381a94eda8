/* The header in which programs written for Open MPI look for extensions. mpi.h declares the calls themselves. */
#ifndef WEFT_MPI_EXT_H
#define WEFT_MPI_EXT_H

#include "mpi.h"

#define OMPI_HAVE_MPI_EXT 1

/* Carrying on after ranks have failed. Open MPI also spells these constants without the X. */
#define OMPI_HAVE_MPI_EXT_FTMPI 1
#define OMPI_HAVE_MPIX_COMM_ACK_FAILED 1
#define OMPI_HAVE_MPIX_COMM_GET_FAILED 1
#define OMPI_HAVE_MPIX_COMM_ISHRINK 1
#define MPI_ERR_PROC_FAILED MPIX_ERR_PROC_FAILED
#define MPI_ERR_PROC_FAILED_PENDING MPIX_ERR_PROC_FAILED_PENDING
#define MPI_ERR_REVOKED MPIX_ERR_REVOKED
#define MPI_FT MPIX_FT

/* Programs may pass CUDA's pointers where MPIX_Query_cuda_support() says so. That rests on a plugin and a GPU, which
   the machine that a program is compiled on need not have. */
#define OMPI_HAVE_MPI_EXT_CUDA 1
#define MPIX_CUDA_AWARE_SUPPORT 1

#endif
