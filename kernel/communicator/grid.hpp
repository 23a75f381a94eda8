// Grid is a Cartesian topology: the arithmetic between ranks, in row-major order, and coordinates.
#pragma once

#include <span>
#include <vector>

#include "kernel/error/result.hpp"
#include "kernel/group/rank_range.hpp"
#include "kernel/object/units.hpp"

namespace weft {

class Grid {
 public:
  struct Dimension {
    int extent;
    bool periodic;
    int stride;  // between the ranks of neighbours
  };

  Grid() = default;
  // Fails unless the extents are positive and the grid has at most `processes` places.
  static Result<Grid> make(std::span<const int> extents, std::span<const int> periodic, int processes);

  int size() const { return size_; }
  const std::vector<Dimension>& dimensions() const { return dimensions_; }
  int dimension_count() const { return static_cast<int>(dimensions_.size()); }

  int coordinate(Rank rank, int dimension) const;
  // Coordinates wrap around in periodic dimensions, and fail beyond the edge of others.
  Result<Rank> rank_at(std::span<const int> coordinates) const;
  // no_process beyond an edge.
  Rank shifted(Rank rank, int dimension, std::int64_t distance) const;

  // The grid of the dimensions that are flagged, and the ranks of this grid that form one with `rank`, in order.
  Grid subgrid(std::span<const int> kept) const;
  std::vector<RankRange> subgrid_ranks(std::span<const int> kept, Rank rank) const;

 private:
  explicit Grid(std::vector<Dimension> dimensions);

  std::vector<Dimension> dimensions_;
  int size_ = 1;
};

}  // namespace weft
