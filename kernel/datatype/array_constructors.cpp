// The constructors that select part of a multidimensional array. Each works from the fastest dimension outwards.
#include <algorithm>

#include "kernel/datatype/constructors.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

Result<> check_array(int dimensions, Numbers sizes, int order) {
  if (dimensions < 1) return fail(MPI_ERR_ARG, "the array has {} dimensions, but needs at least one", dimensions);
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN) {
    return fail(MPI_ERR_ARG, "the order is {}, which is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order);
  }
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    if (sizes[dimension] < 0) {
      return fail(MPI_ERR_ARG, "dimension {} has the negative size {}", dimension, sizes[dimension]);
    }
  }
  return {};
}

// `select(dimension, shape, stride)` picks, along one dimension, among copies of `shape` that lie `stride` apart.
template <class Select>
NewType finish_array(TypeBuilder& builder, int dimensions, Numbers sizes, int order, const Datatype& old,
                     Select select) {
  builder.recipe.add_integer(order);
  Shape shape = TypeBuilder::shape_of(old);
  Bytes stride = old.extent();
  for (int step = 0; step < dimensions; ++step) {
    const int dimension = order == MPI_ORDER_FORTRAN ? step : dimensions - 1 - step;
    shape = select(dimension, shape, stride);
    stride = builder.multiply(stride, sizes[dimension]);
  }
  return builder.finish(builder.resize(shape, 0, stride), old);
}

// Every kind of distribution is a cyclic one with some block length.
Result<Count> block_length(const Distribution& distribution, int dimension) {
  const Count size = distribution.sizes[dimension];
  const int kind = distribution.kinds[dimension];
  const int argument = distribution.arguments[dimension];
  const int processes = distribution.grid[dimension];
  if (kind == MPI_DISTRIBUTE_NONE) return std::max<Count>(size, 1);
  if (kind != MPI_DISTRIBUTE_BLOCK && kind != MPI_DISTRIBUTE_CYCLIC) {
    return fail(MPI_ERR_ARG, "dimension {} has the unknown distribution {}", dimension, kind);
  }
  const Count least = kind == MPI_DISTRIBUTE_BLOCK && size > 0 ? (size - 1) / processes + 1 : 1;
  if (argument == MPI_DISTRIBUTE_DFLT_DARG) return least;
  if (argument < least) {
    return fail(MPI_ERR_ARG, "dimension {} has blocks of {}, but needs at least {}", dimension, argument, least);
  }
  return argument;
}

// The blocks of one dimension that fall to one process. The array's last block may be short.
Shape deal(TypeBuilder& builder, const Shape& shape, Bytes stride, Count size, Count length, int coordinate,
           int processes) {
  const Count full_blocks = size / length;
  const Count owned = full_blocks / processes + (coordinate < full_blocks % processes ? 1 : 0);
  Joint joint;
  if (owned > 0) {
    const Bytes cycle = owned > 1 ? builder.multiply(length * processes, stride) : 0;
    const Shape blocks = builder.repeat(builder.repeat(shape, length, stride), owned, cycle);
    builder.append(joint, builder.shift(blocks, builder.multiply(coordinate * length, stride)));
  }
  if (coordinate == full_blocks % processes) {
    const Shape rest = builder.repeat(shape, size % length, stride);
    builder.append(joint, builder.shift(rest, builder.multiply(full_blocks * length, stride)));
  }
  return builder.close(std::move(joint));
}

// The grid is in row-major order, whatever the array's.
Result<std::vector<int>> grid_coordinates(int processes, int rank, std::span<const int> grid) {
  if (rank < 0 || rank >= processes) return fail(MPI_ERR_RANK, "rank {} is not among {} processes", rank, processes);
  std::vector<int> coordinates;
  int left = processes;
  for (const int side : grid) {
    if (side < 1 || left % side != 0) break;
    left /= side;
    coordinates.push_back(rank / left % side);
  }
  if (left != 1 || coordinates.size() != grid.size()) {
    return fail(MPI_ERR_ARG, "the sides of the process grid must be positive and multiply to {}", processes);
  }
  return coordinates;
}

}  // namespace

NewType make_subarray(Form form, int dimensions, Numbers sizes, Numbers subsizes, Numbers starts, int order,
                      const Datatype& old) {
  WEFT_TRY(check_array(dimensions, sizes, order));
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    const Count subsize = subsizes[dimension];
    const Count start = starts[dimension];
    if (subsize < 0 || start < 0 || start > sizes[dimension] - subsize) {
      return fail(MPI_ERR_ARG, "{} elements from index {} do not lie within the {} of dimension {}", subsize, start,
                  sizes[dimension], dimension);
    }
  }
  TypeBuilder builder(MPI_COMBINER_SUBARRAY, form);
  builder.recipe.add_integer(dimensions);
  for (const Numbers& list : {sizes, subsizes, starts}) builder.recipe.add_counts(list, dimensions);
  return finish_array(builder, dimensions, sizes, order, old, [&](int dimension, const Shape& shape, Bytes stride) {
    return builder.shift(builder.repeat(shape, subsizes[dimension], stride),
                         builder.multiply(starts[dimension], stride));
  });
}

NewType make_darray(Form form, int processes, int rank, const Distribution& distribution, const Datatype& old) {
  const int dimensions = distribution.dimensions;
  WEFT_TRY(check_array(dimensions, distribution.sizes, distribution.order));
  const std::vector<int> coordinates =
      WEFT_TRY(grid_coordinates(processes, rank, std::span(distribution.grid, dimensions)));
  std::vector<Count> lengths(dimensions);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    lengths[dimension] = WEFT_TRY(block_length(distribution, dimension));
  }
  TypeBuilder builder(MPI_COMBINER_DARRAY, form);
  for (const int number : {processes, rank, dimensions}) builder.recipe.add_integer(number);
  builder.recipe.add_counts(distribution.sizes, dimensions);
  for (const int* list : {distribution.kinds, distribution.arguments, distribution.grid}) {
    builder.recipe.add_integers(list, dimensions);
  }
  return finish_array(builder, dimensions, distribution.sizes, distribution.order, old,
                      [&](int dimension, const Shape& shape, Bytes stride) {
                        return deal(builder, shape, stride, distribution.sizes[dimension], lengths[dimension],
                                    coordinates[dimension], distribution.grid[dimension]);
                      });
}

}  // namespace weft
