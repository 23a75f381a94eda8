// MPI applies a count and a datatype to an array section as if it had no gaps. This makes the one datatype that reaches
// the same data in place, so that no copy has to outlive a call.
#pragma once

#include "kernel/api/fortran/array.hpp"
#include "kernel/datatype/datatype.hpp"

namespace weft::fortran {

// The array has gaps, and the elements have data. With several partitions, it is the type of one, whose extent leads to
// the next. It is committed, and its handle lasts until this thread has asked for several others.
Result<Handle> section_type(const Array& array, Count partitions, Count count, Datatype& type);

}  // namespace weft::fortran
