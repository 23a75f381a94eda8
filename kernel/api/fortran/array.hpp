// Array is where the elements of a Fortran array or array section lie: equal runs of bytes on a grid.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::fortran {

struct Array {
  static constexpr int max_rank = 15;

  struct Dimension {
    std::int64_t extent;
    std::int64_t stride;  // in bytes

    bool operator==(const Dimension&) const = default;
  };

  // Starts with one element. Dimensions are added innermost first, and merged where no gap parts them.
  void begin(void* first, std::int64_t element_size) {
    base = static_cast<std::byte*>(first);
    // One that is not allocated has no bounds. Programs pass it where only a root's buffer counts.
    run = first != nullptr ? element_size : 0;
    rank = 0;
  }
  void add_dimension(std::int64_t extent, std::int64_t stride) {
    if (extent == 1) return;
    // Elements cannot overlap, but gfortran gives those of a class(*) array the size of a pointer.
    if (rank == 0 && stride > 0 && stride < run) run = stride;
    if (extent <= 0 || run == 0) {
      // Empty, or of assumed size: the first element's address says all.
      run = rank = 0;
    } else if (rank == 0 && stride == run) {
      run *= extent;
    } else if (rank > 0 && stride == dimensions[rank - 1].extent * dimensions[rank - 1].stride) {
      dimensions[rank - 1].extent *= extent;
    } else {
      dimensions[rank++] = {extent, stride};
    }
  }

  bool has_gaps() const { return rank > 0; }

  std::int64_t size() const {
    std::int64_t bytes = run;
    for (int level = 0; level < rank; ++level) bytes *= dimensions[level].extent;
    return bytes;
  }

  // How far from the base a byte lies that would be at `offset` if there were no gaps.
  std::int64_t displacement(std::int64_t offset) const {
    std::int64_t distance = offset % run;
    offset /= run;
    for (int level = 0; level < rank; ++level) {
      distance += offset % dimensions[level].extent * dimensions[level].stride;
      offset /= dimensions[level].extent;
    }
    return distance;
  }

  std::byte* base;
  std::int64_t run;
  int rank;
  Dimension dimensions[max_rank];
};

}  // namespace weft::fortran
