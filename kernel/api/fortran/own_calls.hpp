// The entry points of the calls in schemas/api/fortran, which take C's arguments.
#pragma once

#include <cstring>

#include "kernel/api/fortran/handles.hpp"

namespace weft::fortran::own {

// Its work is done by being a call that the compiler cannot see into.
inline int f_sync_reg(void* /*buffer*/) { return MPI_SUCCESS; }

inline int copy_status(const MPI_Status* from, MPI_Status* to) {
  if (from == MPI_STATUS_IGNORE || to == MPI_STATUS_IGNORE) return MPI_ERR_ARG;
  std::memmove(static_cast<void*>(to), static_cast<const void*>(from), sizeof(MPI_Status));
  return MPI_SUCCESS;
}

// The low half, whose differences are still right.
inline int address(const void* location, int* address) {
  *address = static_cast<int>(reinterpret_cast<MPI_Aint>(location));
  return MPI_SUCCESS;
}

constexpr auto errhandler_create = WEFT_C(MPI_Comm_create_errhandler);
constexpr auto errhandler_get = WEFT_C(MPI_Comm_get_errhandler);
constexpr auto errhandler_set = WEFT_C(MPI_Comm_set_errhandler);
constexpr auto type_hvector = WEFT_C(MPI_Type_create_hvector);

// The sum of the lower bound and the extent, each taken so many times.
inline int measure(MPI_Datatype type, int lower_bounds, int extents, int* result) {
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  const int code = WEFT_C(MPI_Type_get_extent)(type, &lower_bound, &extent);
  *result = static_cast<int>(lower_bounds * lower_bound + extents * extent);
  return code;
}

inline int type_extent(MPI_Datatype type, int* extent) { return measure(type, 0, 1, extent); }
inline int type_lb(MPI_Datatype type, int* bound) { return measure(type, 1, 0, bound); }
inline int type_ub(MPI_Datatype type, int* bound) { return measure(type, 1, 1, bound); }

template <class Constructor, class Types>
int widened(Constructor construct, int count, const int* lengths, const int* displacements, Types types,
            MPI_Datatype* made) {
  auto* const wide = new MPI_Aint[count > 0 ? count : 0];
  for (int index = 0; index < count; ++index) wide[index] = displacements[index];
  const int code = construct(count, lengths, wide, types, made);
  delete[] wide;
  return code;
}

inline int type_hindexed(int count, const int* lengths, const int* displacements, MPI_Datatype old,
                         MPI_Datatype* made) {
  return widened(WEFT_C(MPI_Type_create_hindexed), count, lengths, displacements, old, made);
}

inline int type_struct(int count, const int* lengths, const int* displacements, const MPI_Datatype* types,
                       MPI_Datatype* made) {
  return widened(WEFT_C(MPI_Type_create_struct), count, lengths, displacements, types, made);
}

}  // namespace weft::fortran::own
