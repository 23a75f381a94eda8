// Lists the runs of bytes that a datatype's data lies in, from any packed byte on.
#pragma once

#include <span>

#include "kernel/datatype/datatype.hpp"
#include "schemas/datatypes.h"

namespace weft {

// Where `length` bytes of the packed form of an array of `type` lie, from `offset` in it. Single runs that touch
// are joined. Stops when `blocks`, which is not empty, is full. Gives how many it listed.
Count list_blocks(const Datatype& type, Bytes offset, Bytes length, std::span<weft_block> blocks);

// The runs of the first `length` packed bytes. None if they are more than a list holds without an allocation.
MoveList first_runs(const Datatype& type, Bytes length);

}  // namespace weft
