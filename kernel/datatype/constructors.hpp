// The constructors of derived datatypes. `large` tells that a type's recipe is that of the call with large counts.
#pragma once

#include <span>

#include "kernel/datatype/datatype.hpp"
#include "kernel/object/integers.hpp"

namespace weft {

using NewType = Result<Ref<Datatype>>;

NewType type_contiguous(Count count, const Datatype& old, bool large);
NewType type_vector(Count count, Count length, Count stride, const Datatype& old, bool large);
NewType type_create_hvector(Count count, Count length, Bytes stride, const Datatype& old, bool large);
NewType type_indexed(Integers lengths, Integers displacements, const Datatype& old, bool large);
NewType type_create_hindexed(Integers lengths, Integers displacements, const Datatype& old, bool large);
NewType type_create_indexed_block(Count length, Integers displacements, const Datatype& old, bool large);
NewType type_create_hindexed_block(Count length, Integers displacements, const Datatype& old, bool large);
NewType type_create_struct(Integers lengths, Integers displacements, std::span<Datatype* const> types, bool large);
NewType type_create_resized(const Datatype& old, Bytes lower_bound, Bytes extent, bool large);
NewType type_dup(const Datatype& old);

NewType type_create_subarray(Integers sizes, Integers subsizes, Integers starts, int order, const Datatype& old,
                             bool large);
NewType type_create_darray(int processes, int rank, Integers sizes, std::span<const int> kinds,
                           std::span<const int> arguments, std::span<const int> grid, int order, const Datatype& old,
                           bool large);

}  // namespace weft
