// The predefined operators on single values. They define the result: vector code must give the very same bits.
#pragma once

#include <cstddef>

#include "kernel/datatype/number.hpp"
#include "kernel/object/units.hpp"

namespace weft::operators {

// Always false for integers.
template <class T>
bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

// Given two NaNs the processor keeps the first, and a compiler may swap the operands. So it is never given two that
// differ.
template <class T>
T right_operand(T left, T right) {
  return is_nan(left) ? left : right;
}

// Integers are added and multiplied as unsigned, so they wrap. The narrow ones must not be promoted to int.
template <class T>
using Arithmetic = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(unsigned), unsigned, T>;

struct Sum {
  template <class T>
  static T apply(T left, T right) {
    return static_cast<T>(left + right_operand(left, right));
  }
};

struct Product {
  template <class T>
  static T apply(T left, T right) {
    return static_cast<T>(static_cast<Arithmetic<T>>(left) * right_operand(left, right));
  }
};

// As IEEE 754's minimum and maximum: a NaN wins, the left one first, and -0 is below +0.
template <bool Greatest>
struct Extreme {
  template <class T>
  static bool beats(T left, T right) {
    return is_nan(left) || (Greatest ? right < left : left < right);
  }

  template <class T>
  static T apply(T left, T right) {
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
  static T apply(T left, T right) {
    return left & right;
  }
};

struct BitwiseOr {
  template <class T>
  static T apply(T left, T right) {
    return left | right;
  }
};

struct BitwiseXor {
  template <class T>
  static T apply(T left, T right) {
    return left ^ right;
  }
};

// Anything but 0 is true, and a result is 0 or 1.
template <class Bitwise>
struct Logical {
  template <class T>
  static T apply(T left, T right) {
    return Bitwise::template apply<T>(left != 0, right != 0);
  }
};

template <class Operation, class T>
void combine(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  for (Bytes at = 0; at < length; at += sizeof(T)) {
    store<T>(out + at, Operation::apply(load<T>(left + at), load<T>(right + at)));
  }
}

// The schoolbook product, with each step rounded.
template <class T>
void multiply_complex(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  for (Bytes at = 0; at < length; at += 2 * sizeof(T)) {
    const T left_real = load<T>(left + at);
    const T left_imaginary = load<T>(left + at + sizeof(T));
    const T right_real = load<T>(right + at);
    const T right_imaginary = load<T>(right + at + sizeof(T));
    store<T>(out + at,
             Sum::apply<T>(Product::apply(left_real, right_real), -Product::apply(left_imaginary, right_imaginary)));
    store<T>(out + at + sizeof(T),
             Sum::apply(Product::apply(left_real, right_imaginary), Product::apply(left_imaginary, right_real)));
  }
}

// Of equal values, or of two NaNs, the one with the lower index wins.
template <class Order, class Value, class Index>
void locate(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  for (Bytes at = 0; at < length; at += sizeof(Value) + sizeof(Index)) {
    const auto left_value = load<Value>(left + at);
    const auto right_value = load<Value>(right + at);
    const auto left_index = load<Index>(left + at + sizeof(Value));
    const auto right_index = load<Index>(right + at + sizeof(Value));
    const bool tied = left_value == right_value || (is_nan(left_value) && is_nan(right_value));
    const bool left_wins = tied ? left_index <= right_index : Order::beats(left_value, right_value);
    store(out + at, left_wins ? left_value : right_value);
    store(out + at + sizeof(Value), left_wins ? left_index : right_index);
  }
}

}  // namespace weft::operators
