// Finds the predefined datatype that has given properties.
#pragma once

#include "kernel/datatype/datatype.hpp"

namespace weft {

// The standard ABI has no numbers for these, which older programs use. The first two are empty, and set a bound of the
// struct that they are in.
namespace legacy_type {
constexpr Handle lower_bound{0x2fa};
constexpr Handle upper_bound{0x2fb};
constexpr Handle two_complex{0x2fc};
constexpr Handle two_double_complex{0x2fd};
}  // namespace legacy_type

// The named pair of a value and an index, or null if the standard has none.
Ref<Datatype> pair_type(const Datatype& value, const Datatype& index);

// The Fortran type of an MPI_TYPECLASS with `size` bytes.
Result<Ref<Datatype>> sized_type(int type_class, int size);

// The types of SELECTED_INT_KIND and SELECTED_REAL_KIND. Equal arguments give the same permanent type.
Result<Ref<Datatype>> integer_kind(int range);
Result<Ref<Datatype>> real_kind(int precision, int range);
Result<Ref<Datatype>> complex_kind(int precision, int range);

}  // namespace weft
