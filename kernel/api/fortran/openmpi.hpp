// The conventions of Fortran programs that were compiled for Open MPI.
#pragma once

#include <mpi.h>

#include <type_traits>

#include "kernel/api/abi/openmpi/layout.hpp"
#include "kernel/api/fortran/sentinel.hpp"
#include "kernel/object/object.hpp"

// Its tools wrap the Fortran procedures too, and would see a call twice.
#define WEFT_C(function) P##function

extern "C" int mpi_fortran_bottom_[], mpi_fortran_in_place_[], mpi_fortran_buffer_automatic_[],
    mpi_fortran_status_ignore_[], mpi_fortran_statuses_ignore_[], mpi_fortran_errcodes_ignore_[],
    mpi_fortran_unweighted_[], mpi_fortran_weights_empty_[];
extern "C" char mpi_fortran_argv_null_[], mpi_fortran_argvs_null_[];

namespace weft::fortran {

// Requests come by the array, so neither they nor the null one need a call.
template <class C>
C c_handle(int number, C (*convert)(int)) {
  if (std::is_same_v<C, MPI_Request> && number == 0) return reinterpret_cast<C>(MPI_REQUEST_NULL);
  const bool made = number >= static_cast<int>(handles::page_slots);
  return made ? static_cast<C>(const_cast<void*>(abi::Encoding::marked(number))) : convert(number);
}
template <class C>
int fortran_handle(C handle, int (*convert)(C)) {
  if (static_cast<void*>(handle) == MPI_REQUEST_NULL) return 0;
  return abi::Encoding::is_marked(handle) ? static_cast<int>(abi::Encoding::unmarked(handle)) : convert(handle);
}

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
