// The serial form of a datatype tells another process where its bytes lie.
#pragma once

#include <span>
#include <vector>

#include "kernel/datatype/datatype.hpp"

namespace weft {

// Its length follows that of the type's layouts, each of which it holds once.
std::vector<std::int64_t> serialize(const Datatype& type);

// A committed type with the same blocks, bounds and basic type. It has no signature unless it has a basic type.
Result<Ref<Datatype>> deserialize(std::span<const std::int64_t> words);

}  // namespace weft
