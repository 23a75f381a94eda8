#include "kernel/communicator/grid.hpp"

#include <optional>

namespace weft {
namespace {

std::optional<int> wrap(std::int64_t coordinate, const Grid::Dimension& dimension) {
  if (!dimension.periodic && (coordinate < 0 || coordinate >= dimension.extent)) return std::nullopt;
  return static_cast<int>((coordinate % dimension.extent + dimension.extent) % dimension.extent);
}

}  // namespace

Grid::Grid(std::vector<Dimension> dimensions) : dimensions_(std::move(dimensions)) {
  for (std::size_t axis = dimensions_.size(); axis-- > 0;) {
    dimensions_[axis].stride = size_;
    size_ *= dimensions_[axis].extent;
  }
}

Result<Grid> Grid::make(std::span<const int> extents, std::span<const int> periodic, int processes) {
  std::vector<Dimension> dimensions;
  std::int64_t size = 1;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    if (extents[index] < 1) return fail(MPI_ERR_DIMS, "dimension {} has the extent {}", index, extents[index]);
    size *= extents[index];
    if (size > processes) {
      return fail(MPI_ERR_ARG, "the grid has more places than the {} processes of the communicator", processes);
    }
    dimensions.push_back({extents[index], periodic[index] != 0, 0});
  }
  return Grid(std::move(dimensions));
}

int Grid::coordinate(Rank rank, int dimension) const {
  return number(rank) / dimensions_[dimension].stride % dimensions_[dimension].extent;
}

Result<Rank> Grid::rank_at(std::span<const int> coordinates) const {
  int rank = 0;
  for (int index = 0; index < dimension_count(); ++index) {
    const std::optional<int> coordinate = wrap(coordinates[index], dimensions_[index]);
    if (!coordinate) {
      return fail(MPI_ERR_ARG, "coordinate {} is outside dimension {}, which has the extent {} and is not periodic",
                  coordinates[index], index, dimensions_[index].extent);
    }
    rank += *coordinate * dimensions_[index].stride;
  }
  return Rank{rank};
}

Rank Grid::shifted(Rank rank, int dimension, std::int64_t distance) const {
  const int from = coordinate(rank, dimension);
  const std::optional<int> to = wrap(from + distance, dimensions_[dimension]);
  return to ? Rank{number(rank) + (*to - from) * dimensions_[dimension].stride} : no_process;
}

Grid Grid::subgrid(std::span<const int> kept) const {
  std::vector<Dimension> dimensions;
  for (int index = 0; index < dimension_count(); ++index) {
    if (kept[index] != 0) dimensions.push_back(dimensions_[index]);
  }
  return Grid(std::move(dimensions));
}

std::vector<RankRange> Grid::subgrid_ranks(std::span<const int> kept, Rank rank) const {
  int corner = number(rank);
  std::vector<Dimension> spanned;
  for (int index = 0; index < dimension_count(); ++index) {
    Dimension dimension = dimensions_[index];
    if (kept[index] == 0 || dimension.extent == 1) continue;
    corner -= coordinate(rank, index) * dimension.stride;
    // Dimensions that follow each other count as one.
    if (!spanned.empty() && spanned.back().stride == dimension.extent * dimension.stride) {
      dimension.extent *= spanned.back().extent;
      spanned.pop_back();
    }
    spanned.push_back(dimension);
  }
  if (spanned.empty()) return {{corner, corner, 1}};

  std::vector<RankRange> ranges{
      {corner, corner + (spanned.back().extent - 1) * spanned.back().stride, spanned.back().stride}};
  for (spanned.pop_back(); !spanned.empty(); spanned.pop_back()) {
    const std::size_t inner = ranges.size();
    for (std::size_t index = 0; index < inner * (spanned.back().extent - 1); ++index) {
      const RankRange before = ranges[index];
      ranges.push_back({before.first + spanned.back().stride, before.last + spanned.back().stride, before.stride});
    }
  }
  return ranges;
}

}  // namespace weft
