// Finds the predefined datatype that has given properties.
#pragma once

#include "kernel/datatype/datatype.hpp"

namespace weft {

// The named pair of a value and an index, or null if the standard has none.
Ref<Datatype> pair_type(const Datatype& value, const Datatype& index);

// The Fortran type of an MPI_TYPECLASS with `size` bytes.
Result<Ref<Datatype>> sized_type(int type_class, int size);

// The types of SELECTED_INT_KIND and SELECTED_REAL_KIND. Equal arguments give the same permanent type.
Result<Ref<Datatype>> integer_kind(int range);
Result<Ref<Datatype>> real_kind(int precision, int range);
Result<Ref<Datatype>> complex_kind(int precision, int range);

}  // namespace weft
