// The predefined operators over packed bytes, one value at a time.
#pragma once

#include <cstddef>

#include "kernel/datatype/number.hpp"
#include "kernel/object/units.hpp"
#include "schemas/operators.hpp"

namespace weft::operators {

template <class Operation, class T>
void combine(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  for (Bytes at = 0; at < length; at += sizeof(T)) {
    store<T>(out + at, Operation::apply(load<T>(left + at), load<T>(right + at)));
  }
}

template <class T>
void multiply_complex(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  for (Bytes at = 0; at < length; at += 2 * sizeof(T)) {
    const Complex<T> product = multiply<T>({load<T>(left + at), load<T>(left + at + sizeof(T))},
                                           {load<T>(right + at), load<T>(right + at + sizeof(T))});
    store<T>(out + at, product.real);
    store<T>(out + at + sizeof(T), product.imaginary);
  }
}

template <class Order, class Value, class Index>
void locate(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  for (Bytes at = 0; at < length; at += sizeof(Value) + sizeof(Index)) {
    const auto left_value = load<Value>(left + at);
    const auto right_value = load<Value>(right + at);
    const auto left_index = load<Index>(left + at + sizeof(Value));
    const auto right_index = load<Index>(right + at + sizeof(Value));
    const bool takes_left = left_wins<Order>(left_value, left_index, right_value, right_index);
    store(out + at, takes_left ? left_value : right_value);
    store(out + at + sizeof(Value), takes_left ? left_index : right_index);
  }
}

}  // namespace weft::operators
