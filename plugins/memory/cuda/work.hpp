// What one thread of a kernel does: every `step`th item from `first` on. It is plain C++, so that tests can run it.
#pragma once

#include <cstdint>
#include <cstring>

#include "schemas/flat_type.hpp"
#include "schemas/memory.h"
#include "schemas/operators.hpp"

namespace weft::cuda {

struct Share {
  std::int64_t first;
  std::int64_t step;
};

struct Combination {
  weft_reduction reduction;
  void* out;
  const void* left;
  const void* right;
  std::int64_t length;
};

namespace detail {

struct alignas(16) Sixteen {
  std::uint64_t halves[2];
};

// In integers, because the address may be MPI_BOTTOM.
template <class Granule>
WEFT_PORTABLE Granule* granule_at(const weft_copy_end& end, std::int64_t at) {
  const std::int64_t offset = end.type != nullptr ? flat::offset_of(end.type, end.offset + at) : end.offset + at;
  return reinterpret_cast<Granule*>(reinterpret_cast<std::uintptr_t>(end.address) + offset);
}

// Neighbouring threads take neighbouring packed bytes, so the accesses of a warp coalesce wherever the type lets them.
template <class Granule>
WEFT_PORTABLE void copy_granules(const weft_copy& copy, Share share) {
  constexpr std::int64_t width = sizeof(Granule);
  for (std::int64_t at = share.first * width; at < copy.length; at += share.step * width) {
    *granule_at<Granule>(copy.to, at) = *granule_at<const Granule>(copy.from, at);
  }
}

// Packed numbers have any alignment, and a GPU faults on a misaligned access.
template <class T>
WEFT_PORTABLE T load(const void* base, std::int64_t offset) {
  const char* const from = static_cast<const char*>(base) + offset;
  if (reinterpret_cast<std::uintptr_t>(from) % sizeof(T) == 0) return *reinterpret_cast<const T*>(from);
  T value;
  memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
WEFT_PORTABLE void store(void* base, std::int64_t offset, T value) {
  char* const to = static_cast<char*>(base) + offset;
  if (reinterpret_cast<std::uintptr_t>(to) % sizeof(T) == 0) {
    *reinterpret_cast<T*>(to) = value;
  } else {
    memcpy(to, &value, sizeof value);
  }
}

template <class To, class From>
WEFT_PORTABLE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// How a number is stored, and computed with.
template <class T>
struct Plain {
  using Stored = T;
  WEFT_PORTABLE static T widen(T value) { return value; }
  WEFT_PORTABLE static T narrow(T value) { return value; }
};

struct Half {
  using Stored = std::uint16_t;
#ifdef __CUDACC__
  __device__ static float widen(Stored bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
  __device__ static Stored narrow(float value) {
    Stored bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }
#else
#ifdef __x86_64__
  using Native = _Float16;
#else
  using Native = __fp16;
#endif
  static float widen(Stored bits) { return same_bits<Native>(bits); }
  static Stored narrow(float value) { return same_bits<Stored>(static_cast<Native>(value)); }
#endif
};

struct Brain {
  using Stored = std::uint16_t;
  WEFT_PORTABLE static float widen(Stored bits) { return same_bits<float>(std::uint32_t{bits} << 16); }
  // To the nearest, ties to even. A GPU's NaN has all its lower bits set, and would round to -0.
  WEFT_PORTABLE static Stored narrow(float value) {
    const auto bits = same_bits<std::uint32_t>(value);
    return static_cast<Stored>((operators::is_nan(value) ? bits : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
};

class Combiner {
 public:
  WEFT_PORTABLE Combiner(const Combination& work, Share share) : work_(work), share_(share) {}

  WEFT_PORTABLE void run() const {
    using namespace operators;
    if (work_.reduction.is_complex != 0) return width() == sizeof(float) ? multiply<float>() : multiply<double>();
    switch (work_.reduction.which) {
      case WEFT_SUM: return arithmetic<Sum>();
      case WEFT_PRODUCT: return arithmetic<Product>();
      case WEFT_MINIMUM: return ordering<Minimum>();
      case WEFT_MAXIMUM: return ordering<Maximum>();
      case WEFT_BITWISE_AND: return on_unsigned<BitwiseAnd>();
      case WEFT_BITWISE_OR: return on_unsigned<BitwiseOr>();
      case WEFT_BITWISE_XOR: return on_unsigned<BitwiseXor>();
      case WEFT_LOGICAL_AND: return on_unsigned<Logical<BitwiseAnd>>();
      case WEFT_LOGICAL_OR: return on_unsigned<Logical<BitwiseOr>>();
      case WEFT_LOGICAL_XOR: return on_unsigned<Logical<BitwiseXor>>();
      case WEFT_MINIMUM_LOCATION: return on_pairs<Minimum>();
      default: return on_pairs<Maximum>();
    }
  }

 private:
  WEFT_PORTABLE std::size_t width() const { return work_.reduction.width; }

  template <class Body>
  WEFT_PORTABLE void for_each(std::int64_t size, Body body) const {
#ifdef __CUDACC__
#pragma unroll 1
#endif
    for (std::int64_t at = share_.first * size; at < work_.length; at += share_.step * size) body(at);
  }

  template <class Operation, class Number>
  WEFT_PORTABLE void apply() const {
    using Stored = typename Number::Stored;
    for_each(sizeof(Stored), [this](std::int64_t at) {
      const auto left = Number::widen(load<Stored>(work_.left, at));
      const auto right = Number::widen(load<Stored>(work_.right, at));
      store<Stored>(work_.out, at, Number::narrow(Operation::apply(left, right)));
    });
  }

  template <class Operation, class... Integers>
  WEFT_PORTABLE void by_width() const {
    ((sizeof(Integers) == width() ? apply<Operation, Plain<Integers>>() : void()), ...);
  }

  template <class Operation>
  WEFT_PORTABLE void on_unsigned() const {
    by_width<Operation, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>();
  }

  template <class Operation>
  WEFT_PORTABLE void arithmetic() const {
    if (work_.reduction.number_class == WEFT_BRAIN_REAL) return apply<Operation, Brain>();
    if (work_.reduction.number_class != WEFT_REAL) return on_unsigned<Operation>();
    return width() == sizeof(Half::Stored) ? apply<Operation, Half>() : by_width<Operation, float, double>();
  }

  template <class Operation>
  WEFT_PORTABLE void ordering() const {
    if (work_.reduction.number_class != WEFT_SIGNED) return arithmetic<Operation>();
    by_width<Operation, std::int8_t, std::int16_t, std::int32_t, std::int64_t>();
  }

  template <class T>
  WEFT_PORTABLE void multiply() const {
    for_each(2 * sizeof(T), [this](std::int64_t at) {
      const std::int64_t second = at + sizeof(T);
      const auto product = operators::multiply<T>({load<T>(work_.left, at), load<T>(work_.left, second)},
                                                  {load<T>(work_.right, at), load<T>(work_.right, second)});
      store(work_.out, at, product.real);
      store(work_.out, second, product.imaginary);
    });
  }

  template <class Order, class Value, class Index>
  WEFT_PORTABLE void locate() const {
    for_each(sizeof(Value) + sizeof(Index), [this](std::int64_t at) {
      const std::int64_t second = at + sizeof(Value);
      const auto left_value = load<Value>(work_.left, at);
      const auto right_value = load<Value>(work_.right, at);
      const auto left_index = load<Index>(work_.left, second);
      const auto right_index = load<Index>(work_.right, second);
      const bool takes_left = operators::left_wins<Order>(left_value, left_index, right_value, right_index);
      store(work_.out, at, takes_left ? left_value : right_value);
      store(work_.out, second, takes_left ? left_index : right_index);
    });
  }

  template <class Order>
  WEFT_PORTABLE void on_pairs() const {
    const bool wide = width() == sizeof(double);
    if (work_.reduction.real_index != 0) return wide ? locate<Order, double, double>() : locate<Order, float, float>();
    if (work_.reduction.number_class == WEFT_REAL)
      return wide ? locate<Order, double, int>() : locate<Order, float, int>();
    if (width() == sizeof(short)) return locate<Order, short, int>();
    return wide ? locate<Order, std::int64_t, int>() : locate<Order, int, int>();
  }

  const Combination& work_;
  Share share_;
};

}  // namespace detail

WEFT_PORTABLE inline void perform(const weft_copy& copy, Share share) {
  switch (copy.granule) {
    case 1: return detail::copy_granules<std::uint8_t>(copy, share);
    case 2: return detail::copy_granules<std::uint16_t>(copy, share);
    case 4: return detail::copy_granules<std::uint32_t>(copy, share);
    case 8: return detail::copy_granules<std::uint64_t>(copy, share);
    default: return detail::copy_granules<detail::Sixteen>(copy, share);
  }
}

WEFT_PORTABLE inline void perform(const Combination& work, Share share) { detail::Combiner(work, share).run(); }

}  // namespace weft::cuda
