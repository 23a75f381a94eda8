// Picture is the traffic between the ranks as heat maps in SVG. In a large job, a cell stands for a block of ranks.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "plugins/hook/trace/recorder.hpp"

namespace weft::trace {

class Picture {
 public:
  explicit Picture(int ranks);

  void add(const Traffic& traffic);
  std::string draw(std::string_view program) const;

 private:
  struct Cell {
    std::int64_t messages = 0;
    std::int64_t bytes = 0;
  };
  using Matrix = std::vector<Cell>;  // row by row; empty without traffic

  std::string draw_panel(const Matrix& matrix, std::string_view title) const;
  std::string draw_axes() const;
  std::string ranks_at(int place) const;

  int ranks_;
  int ranks_per_cell_;
  int side_;
  std::array<Matrix, 3> matrices_;
};

}  // namespace weft::trace
