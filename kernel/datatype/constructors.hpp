// The datatype constructors of the standard. Each checks its numbers; the caller vouches for its pointers.
#pragma once

#include <span>

#include "kernel/datatype/datatype.hpp"
#include "kernel/datatype/recipe.hpp"

namespace weft {

using NewType = Result<Ref<Datatype>>;

// What strides and displacements count: extents of the old type, or bytes as in the constructors with an `h`.
enum class Measure : std::uint8_t { extents, bytes };

NewType make_contiguous(Form form, Count count, const Datatype& old);
NewType make_vector(Form form, Measure measure, Count count, Count length, Count stride, const Datatype& old);
NewType make_indexed(Form form, Measure measure, Count count, Numbers lengths, Numbers displacements,
                     const Datatype& old);
NewType make_indexed_block(Form form, Measure measure, Count count, Count length, Numbers displacements,
                           const Datatype& old);
NewType make_struct(Form form, Numbers lengths, Numbers displacements, std::span<const Datatype* const> types);
NewType make_resized(Form form, const Datatype& old, Bytes lower_bound, Bytes extent);
// Committed if `old` is, and without its attributes.
NewType make_duplicate(const Datatype& old);

NewType make_subarray(Form form, int dimensions, Numbers sizes, Numbers subsizes, Numbers starts, int order,
                      const Datatype& old);

// How an array is dealt out over a grid of processes. Each list has an entry for each dimension.
struct Distribution {
  int dimensions;
  Numbers sizes;
  const int* kinds;
  const int* arguments;
  const int* grid;
  int order;
};

NewType make_darray(Form form, int processes, int rank, const Distribution& distribution, const Datatype& old);

}  // namespace weft
