// Finds the kernel that applies a predefined operator to a named datatype, on an instruction set.
#pragma once

#include <cstdint>

#include "kernel/reduction/reduction.hpp"

namespace weft {

// A processor that has one of these has all before it. `baseline` is what the build's compiler flags allow.
enum class InstructionSet : std::uint8_t { scalar, baseline, avx2, avx512 };

InstructionSet best_instruction_set();

// Null if the operator is not defined on the type. Every instruction set gives the same bits.
CombineKernel find_kernel(Operator which, const Datatype& basic, InstructionSet instructions);

// Null also if the instruction set has no vector code for the case.
CombineKernel find_vector_kernel(Operator which, Scalar scalar, InstructionSet instructions);

}  // namespace weft
