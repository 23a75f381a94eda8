// The flat form of a datatype is what a device copies it by: see schemas/flat_type.hpp.
#pragma once

#include <vector>

#include "kernel/datatype/datatype.hpp"

namespace weft {

struct FlatForm {
  std::vector<std::int64_t> words;
  Bytes measures = 0;  // every offset and size in it, or-ed together: the lowest bit divides them all
};

// Its length follows that of the type's layouts. The type is not empty.
FlatForm flatten(const Datatype& type);

}  // namespace weft
