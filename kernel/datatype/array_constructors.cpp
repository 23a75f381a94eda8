// The constructors that select part of a multidimensional array. Each works from the fastest dimension outwards.
#include <algorithm>

#include "kernel/datatype/constructors.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

Result<> check_array(Integers sizes, int order) {
  if (sizes.size() == 0) return fail(MPI_ERR_ARG, "ndims is 0, but an array needs a dimension");
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN) {
    return fail(MPI_ERR_ARG, "the order is {}, which is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN", order);
  }
  for (int dimension = 0; dimension < sizes.size(); ++dimension) {
    if (sizes[dimension] < 0) {
      return fail(MPI_ERR_ARG, "dimension {} has the negative size {}", dimension, sizes[dimension]);
    }
  }
  return {};
}

// `select(dimension, shape, stride)` picks, along one dimension, among copies of `shape` that lie `stride` apart.
template <class Select>
NewType finish_array(TypeBuilder& builder, Integers sizes, int order, const Datatype& old, Select select) {
  builder.recipe.add_integer(order);
  Shape shape = TypeBuilder::shape_of(old);
  Bytes stride = old.extent();
  for (Count step = 0; step < sizes.size(); ++step) {
    const Count dimension = order == MPI_ORDER_FORTRAN ? step : sizes.size() - 1 - step;
    shape = select(dimension, shape, stride);
    stride = builder.multiply(stride, sizes[dimension]);
  }
  return builder.finish(builder.resize(shape, 0, stride), old);
}

// The standard ABI has no way to ask for blocks of 19, the value of its default. The other ABIs pass this for them.
constexpr int block_of_nineteen = -19191919;

// Every kind of distribution is a cyclic one with some block length.
Result<Count> block_length(int dimension, Count size, int kind, int argument, int processes) {
  if (kind == MPI_DISTRIBUTE_NONE) return std::max<Count>(size, 1);
  if (kind != MPI_DISTRIBUTE_BLOCK && kind != MPI_DISTRIBUTE_CYCLIC) {
    return fail(MPI_ERR_ARG, "dimension {} has the unknown distribution {}", dimension, kind);
  }
  const Count least = kind == MPI_DISTRIBUTE_BLOCK && size > 0 ? (size - 1) / processes + 1 : 1;
  if (argument == MPI_DISTRIBUTE_DFLT_DARG) return least;
  if (argument == block_of_nineteen) argument = MPI_DISTRIBUTE_DFLT_DARG;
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

NewType type_create_subarray(Integers sizes, Integers subsizes, Integers starts, int order, const Datatype& old,
                             bool large) {
  WEFT_TRY(check_array(sizes, order));
  const auto dimensions = static_cast<int>(sizes.size());
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    const Count subsize = subsizes[dimension];
    const Count start = starts[dimension];
    if (subsize < 0 || start < 0 || start > sizes[dimension] - subsize) {
      return fail(MPI_ERR_ARG, "{} elements from index {} do not lie within the {} of dimension {}", subsize, start,
                  sizes[dimension], dimension);
    }
  }
  TypeBuilder builder(MPI_COMBINER_SUBARRAY, large);
  builder.recipe.add_integer(dimensions);
  for (const Integers& list : {sizes, subsizes, starts}) builder.recipe.add_counts(list);
  return finish_array(builder, sizes, order, old, [&](Count dimension, const Shape& shape, Bytes stride) {
    const Bytes start = builder.multiply(starts[dimension], stride);
    return builder.shift(builder.repeat(shape, subsizes[dimension], stride), start);
  });
}

NewType type_create_darray(int processes, int rank, Integers sizes, std::span<const int> kinds,
                           std::span<const int> arguments, std::span<const int> grid, int order, const Datatype& old,
                           bool large) {
  WEFT_TRY(check_array(sizes, order));
  const auto dimensions = static_cast<int>(sizes.size());
  const std::vector<int> coordinates = WEFT_TRY(grid_coordinates(processes, rank, grid));
  std::vector<Count> lengths(dimensions);
  for (int at = 0; at < dimensions; ++at) {
    lengths[at] = WEFT_TRY(block_length(at, sizes[at], kinds[at], arguments[at], grid[at]));
  }
  TypeBuilder builder(MPI_COMBINER_DARRAY, large);
  builder.recipe.integers = {processes, rank, dimensions};
  builder.recipe.add_counts(sizes);
  for (const auto list : {kinds, arguments, grid}) builder.recipe.add_integers({list.data(), dimensions});
  return finish_array(builder, sizes, order, old, [&](Count at, const Shape& shape, Bytes stride) {
    return deal(builder, shape, stride, sizes[at], lengths[at], coordinates[at], grid[at]);
  });
}

}  // namespace weft
