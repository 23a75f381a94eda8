#include "kernel/api/fortran/mpich.hpp"

#include "kernel/api/abi/mpich/layout.hpp"
#include "kernel/api/fortran/gfortran.hpp"
#include "kernel/api/fortran/sections.hpp"

using namespace weft::fortran;

extern "C" {
WEFT_SENTINEL int mpipriv1_[2 + status_size], mpipriv2_[status_size + 1], mpifcmb5_[1], mpifcmb9_[1], mpifcmba_[1];
WEFT_SENTINEL char mpiprivc_[2];
WEFT_SENTINEL int MPIR_F08_MPI_BOTTOM[1], MPIR_F08_MPI_IN_PLACE[1], MPIR_F08_MPI_STATUS_IGNORE_OBJ[status_size],
    MPIR_F08_MPI_STATUSES_IGNORE_OBJ[status_size], __mpi_f08_link_constants_MOD_mpi_buffer_automatic[1],
    __mpi_f08_link_constants_MOD_mpi_errcodes_ignore[1], __mpi_f08_link_constants_MOD_mpi_unweighted[1],
    __mpi_f08_link_constants_MOD_mpi_weights_empty[1];
WEFT_SENTINEL char __mpi_f08_link_constants_MOD_mpi_argv_null[1], __mpi_f08_link_constants_MOD_mpi_argvs_null[1];

#pragma GCC visibility push(default)
// Where tools with Fortran bindings of their own look for the sentinels, after this call if the flag is set.
void mpirinitf_() {}
int MPIR_F_NeedInit = 0;
void* MPIR_F_MPI_BOTTOM = bottom.plain;
void* MPIR_F_MPI_IN_PLACE = in_place.plain;
void* MPIR_F_MPI_BUFFER_AUTOMATIC = buffer_automatic.plain;
void* MPIR_F_MPI_UNWEIGHTED = unweighted.plain;
void* MPIR_F_MPI_WEIGHTS_EMPTY = weights_empty.plain;
void* MPI_F_ERRCODES_IGNORE = errcodes_ignore.plain;
void* MPI_F_ARGV_NULL = argv_null.plain;
void* MPI_F_ARGVS_NULL = argvs_null.plain;
#pragma GCC visibility pop
}

namespace weft::fortran {

void read_descriptor(const void* descriptor, Array& array) {
  const auto* const given = static_cast<const Descriptor*>(descriptor);
  array.begin(given->base, static_cast<std::int64_t>(given->element_size));
  for (int level = 0; level < given->rank; ++level) {
    const Descriptor::Dimension& dimension = given->dimensions[level];
    array.add_dimension(dimension.upper_bound - dimension.lower_bound + 1, dimension.stride * given->span);
  }
}

std::uint32_t kernel_handle(Sort /*sort*/, int number) {
  return abi::Encoding::is_marked(number) ? abi::Encoding::unmarked(number) : predefined_handle(number);
}

int datatype_number(std::uint32_t kernel_handle) { return abi::Encoding::marked(kernel_handle); }

}  // namespace weft::fortran
