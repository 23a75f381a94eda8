// The predefined operators on single values. They define the result: vector code and a GPU must give the very same
// bits, but for which NaN a GPU makes.
#pragma once

#include <type_traits>

#include "portable.hpp"

namespace weft::operators {

// Always false for integers.
template <class T>
WEFT_PORTABLE bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

// Given two NaNs the processor keeps the first, and a compiler may swap the operands. So it is never given two that
// differ.
template <class T>
WEFT_PORTABLE T right_operand(T left, T right) {
  return is_nan(left) ? left : right;
}

// Integers are added and multiplied as unsigned, so they wrap. The narrow ones must not be promoted to int.
template <class T>
using Arithmetic = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(unsigned), unsigned, T>;

struct Sum {
  template <class T>
  WEFT_PORTABLE static T apply(T left, T right) {
    return static_cast<T>(left + right_operand(left, right));
  }
};

struct Product {
  template <class T>
  WEFT_PORTABLE static T apply(T left, T right) {
    return static_cast<T>(static_cast<Arithmetic<T>>(left) * right_operand(left, right));
  }
};

// As IEEE 754's minimum and maximum: a NaN wins, the left one first, and -0 is below +0.
template <bool Greatest>
struct Extreme {
  template <class T>
  WEFT_PORTABLE static bool beats(T left, T right) {
    return is_nan(left) || (Greatest ? right < left : left < right);
  }

  template <class T>
  WEFT_PORTABLE static T apply(T left, T right) {
    if constexpr (static_cast<T>(0.5) != 0) {
      if (left == right) return (__builtin_signbit(static_cast<double>(left)) != 0) != Greatest ? left : right;
    }
    return beats(left, right) ? left : right;
  }
};

using Minimum = Extreme<false>;
using Maximum = Extreme<true>;

struct BitwiseAnd {
  template <class T>
  WEFT_PORTABLE static T apply(T left, T right) {
    return left & right;
  }
};

struct BitwiseOr {
  template <class T>
  WEFT_PORTABLE static T apply(T left, T right) {
    return left | right;
  }
};

struct BitwiseXor {
  template <class T>
  WEFT_PORTABLE static T apply(T left, T right) {
    return left ^ right;
  }
};

// Anything but 0 is true, and a result is 0 or 1.
template <class Bitwise>
struct Logical {
  template <class T>
  WEFT_PORTABLE static T apply(T left, T right) {
    return Bitwise::template apply<T>(left != 0, right != 0);
  }
};

template <class T>
struct Complex {
  T real;
  T imaginary;
};

// The schoolbook product, with each step rounded.
template <class T>
WEFT_PORTABLE Complex<T> multiply(Complex<T> left, Complex<T> right) {
  return {Sum::apply<T>(Product::apply(left.real, right.real), -Product::apply(left.imaginary, right.imaginary)),
          Sum::apply(Product::apply(left.real, right.imaginary), Product::apply(left.imaginary, right.real))};
}

// Between two pairs. Of equal values, or of two NaNs, the one with the lower index wins.
template <class Order, class Value, class Index>
WEFT_PORTABLE bool left_wins(Value left_value, Index left_index, Value right_value, Index right_index) {
  const bool tied = left_value == right_value || (is_nan(left_value) && is_nan(right_value));
  return tied ? left_index <= right_index : Order::beats(left_value, right_value);
}

}  // namespace weft::operators
