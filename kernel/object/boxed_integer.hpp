// An attribute that Fortran sets is an integer, which C must be shown the address of. A box holds it for as long as an
// attribute has the box as its value.
#pragma once

#include <cstdint>
#include <optional>

namespace weft {

// Nothing holds the box yet.
void* box_integer(std::intptr_t value);

// These take any attribute's value, and do nothing with one that is no box.
std::optional<std::intptr_t> boxed_integer(const void* value);
void hold_box(const void* value);
void release_box(const void* value);

}  // namespace weft
