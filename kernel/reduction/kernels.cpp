#include "kernel/reduction/kernels.hpp"

#include "kernel/reduction/kernel_choice.hpp"

namespace weft {
namespace {

struct ScalarKernels {
  template <class Operation, class T>
  static CombineKernel of() {
    return operators::combine<Operation, T>;
  }
};

struct ComplexProductKernels {
  template <class, class T>
  static CombineKernel of() {
    return operators::multiply_complex<T>;
  }
};

template <class Order>
CombineKernel location_kernel(Scalar value, Scalar index) {
  using operators::locate;
  if (index.floating())
    return index.width == sizeof(float) ? locate<Order, float, float> : locate<Order, double, double>;
  if (value.category == Category::long_real) return locate<Order, long double, int>;
  if (value.floating()) return value.width == sizeof(float) ? locate<Order, float, int> : locate<Order, double, int>;
  if (value.width == sizeof(short)) return locate<Order, short, int>;
  return value.width == sizeof(int) ? locate<Order, int, int> : locate<Order, long, int>;
}

CombineKernel pair_kernel(Operator which, Scalar value, Scalar index) {
  if (value.complex) return nullptr;
  switch (which) {
    case Operator::minimum_location: return location_kernel<operators::Minimum>(value, index);
    case Operator::maximum_location: return location_kernel<operators::Maximum>(value, index);
    default: return nullptr;
  }
}

}  // namespace

CombineKernel find_kernel(Operator which, const Datatype& basic, InstructionSet instructions) {
  if (const auto pair = basic.members(); !pair.empty()) {
    return pair_kernel(which, pair[0].type->scalar(), pair[1].type->scalar());
  }
  const Scalar scalar = basic.scalar();
  if (const CombineKernel kernel = find_vector_kernel(which, scalar, instructions)) return kernel;
  if (scalar.complex && which == Operator::product) {
    return KernelChoice<ComplexProductKernels>::on_reals<operators::Product>(scalar);
  }
  return KernelChoice<ScalarKernels>::choose(which, scalar);
}

}  // namespace weft
