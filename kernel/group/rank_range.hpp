// RankRange is the ranks first, first + stride, ... that do not pass `last`.
#pragma once

namespace weft {

struct RankRange {
  int first;
  int last;
  int stride;
};

}  // namespace weft
