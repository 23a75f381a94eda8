// Maps an operator and a scalar to the operation and the machine type that compute it, for every instruction set.
#pragma once

#include <cstdint>

#include "kernel/datatype/scalar.hpp"
#include "kernel/reduction/operators.hpp"
#include "kernel/reduction/reduction.hpp"

namespace weft {

// `Kernels::of<Operation, T>()` gives the kernel, or null. Null also if the operator is not defined on the scalar.
template <class Kernels>
class KernelChoice {
 public:
  static CombineKernel choose(Operator which, Scalar scalar) {
    using namespace operators;
    // A complex sum is a sum of its parts.
    if (scalar.complex && which != Operator::sum) return nullptr;
    switch (which) {
      case Operator::sum: return arithmetic<Sum>(scalar);
      case Operator::product: return arithmetic<Product>(scalar);
      case Operator::minimum: return ordering<Minimum>(scalar);
      case Operator::maximum: return ordering<Maximum>(scalar);
      case Operator::bitwise_and: return bitwise<BitwiseAnd>(scalar);
      case Operator::bitwise_or: return bitwise<BitwiseOr>(scalar);
      case Operator::bitwise_xor: return bitwise<BitwiseXor>(scalar);
      case Operator::logical_and: return logical<BitwiseAnd>(scalar);
      case Operator::logical_or: return logical<BitwiseOr>(scalar);
      case Operator::logical_xor: return logical<BitwiseXor>(scalar);
      default: return nullptr;
    }
  }

  template <class Operation>
  static CombineKernel on_reals(Scalar scalar) {
    if (scalar.category == Category::long_real) return Kernels::template of<Operation, long double>();
    if (scalar.category == Category::brain_real) return Kernels::template of<Operation, BrainFloat>();
    return scalar.category == Category::real ? by_width<Operation, Half, float, double, Quad>(scalar) : nullptr;
  }

 private:
  template <class Operation, class... Types>
  static CombineKernel by_width(Scalar scalar) {
    CombineKernel kernel = nullptr;
    ((kernel = sizeof(Types) == scalar.width ? Kernels::template of<Operation, Types>() : kernel), ...);
    return kernel;
  }

  template <class Operation>
  static CombineKernel on_unsigned(Scalar scalar) {
    return by_width<Operation, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, unsigned __int128>(scalar);
  }

  template <class Operation>
  static CombineKernel arithmetic(Scalar scalar) {
    return scalar.integer() ? on_unsigned<Operation>(scalar) : on_reals<Operation>(scalar);
  }

  template <class Operation>
  static CombineKernel ordering(Scalar scalar) {
    if (scalar.category != Category::signed_integer) return arithmetic<Operation>(scalar);
    return by_width<Operation, std::int8_t, std::int16_t, std::int32_t, std::int64_t, __int128>(scalar);
  }

  template <class Operation>
  static CombineKernel bitwise(Scalar scalar) {
    return scalar.integer() || scalar.category == Category::byte ? on_unsigned<Operation>(scalar) : nullptr;
  }

  template <class Bitwise>
  static CombineKernel logical(Scalar scalar) {
    const bool defined = scalar.integer() || scalar.category == Category::logical;
    return defined ? on_unsigned<operators::Logical<Bitwise>>(scalar) : nullptr;
  }
};

}  // namespace weft
