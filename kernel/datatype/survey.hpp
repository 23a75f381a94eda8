// Survey is what can be told of a datatype's runs without going through them.
#pragma once

#include "kernel/datatype/datatype.hpp"

namespace weft {

struct Survey {
  Count runs = 0;         // in one element, at most
  bool ascending = true;  // each starts at or after the end of the one before
  bool monotonic = true;  // each starts at or after the start of the one before
};

// Takes time in proportion to the type's layouts, not to its data.
Survey survey(const Datatype& type);

}  // namespace weft
