// MPI applies a count and a datatype to an array section as if it had no gaps. These make the one datatype that reaches
// the same data in place, so that no copy has to outlive a call.
#pragma once

#include "kernel/api/fortran/array.hpp"
#include "kernel/datatype/datatype.hpp"

namespace weft::fortran {

// The array has gaps, and the elements have data.
Result<Ref<Datatype>> section_type(const Array& array, Count count, Datatype& type);
// The type of one partition, whose extent leads to the next.
Result<Ref<Datatype>> partition_type(const Array& array, Count partitions, Count count, Datatype& type);

}  // namespace weft::fortran
