// The predefined operators in Highway's vectors. This file includes itself once for each instruction set.
//
// Only Highway's headers are used. Its library would choose the instruction set, but takes milliseconds to load.
#include "kernel/reduction/kernel_choice.hpp"
#include "kernel/reduction/kernels.hpp"

// Each target adds seconds to the build, and reductions are bound by memory long before these would help.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/reduction/vector_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

namespace simd = hwy::HWY_NAMESPACE;
using namespace operators;

template <class V>
constexpr bool floating = hwy::IsFloat<simd::TFromV<V>>();

template <class V>
V right_operand(V left, V right) {
  if constexpr (floating<V>) return simd::IfThenElse(simd::Eq(left, left), right, left);
  return right;
}

template <class V>
V apply(Sum, V left, V right) {
  return simd::Add(left, right_operand(left, right));
}

template <class V>
V apply(Product, V left, V right) {
  if constexpr (sizeof(simd::TFromV<V>) == 1) {
    // No processor multiplies bytes, so the even and the odd ones go through 16-bit lanes.
    const simd::Repartition<std::uint16_t, simd::DFromV<V>> words;
    const auto left_words = simd::BitCast(words, left);
    const auto right_words = simd::BitCast(words, right);
    const auto even = simd::And(simd::Mul(left_words, right_words), simd::Set(words, 0x00ff));
    const auto odd = simd::Mul(simd::ShiftRight<8>(left_words), simd::And(right_words, simd::Set(words, 0xff00)));
    return simd::BitCast(simd::DFromV<V>(), simd::Or(even, odd));
  } else {
    return simd::Mul(left, right_operand(left, right));
  }
}

template <bool Greatest, class V>
V apply(Extreme<Greatest>, V left, V right) {
  if constexpr (floating<V>) {
    const V winner =
        simd::IfThenElse(Greatest ? simd::Lt(right, left) : simd::Lt(left, right), left, right_operand(left, right));
    // Equal values differ at most in the sign of a zero.
    return simd::IfThenElse(simd::Eq(left, right), Greatest ? simd::And(left, right) : simd::Or(left, right), winner);
  } else {
    return Greatest ? simd::Max(left, right) : simd::Min(left, right);
  }
}

template <class V>
V apply(BitwiseAnd, V left, V right) {
  return simd::And(left, right);
}

template <class V>
V apply(BitwiseOr, V left, V right) {
  return simd::Or(left, right);
}

template <class V>
V apply(BitwiseXor, V left, V right) {
  return simd::Xor(left, right);
}

template <class V>
V truth(V value) {
  const simd::DFromV<V> lanes;
  return simd::IfThenZeroElse(simd::Eq(value, simd::Zero(lanes)), simd::Set(lanes, 1));
}

template <class Bitwise, class V>
V apply(Logical<Bitwise>, V left, V right) {
  return apply(Bitwise{}, truth(left), truth(right));
}

// How values of a type get into lanes and back.
template <class T>
struct Lanes {
  using Tag = simd::ScalableTag<T>;
  static auto load(const std::byte* from) { return simd::LoadU(Tag(), reinterpret_cast<const T*>(from)); }
  static void store(std::byte* to, simd::Vec<Tag> value) { simd::StoreU(value, Tag(), reinterpret_cast<T*>(to)); }
};

// The 16-bit reals are computed as floats, which have so many more digits that rounding twice changes nothing.
template <>
struct Lanes<Half> {
  using Tag = simd::ScalableTag<float>;
  using Narrow = simd::Rebind<hwy::float16_t, Tag>;
  static auto load(const std::byte* from) {
    return simd::PromoteTo(Tag(), simd::LoadU(Narrow(), reinterpret_cast<const hwy::float16_t*>(from)));
  }
  static void store(std::byte* to, simd::Vec<Tag> value) {
    simd::StoreU(simd::DemoteTo(Narrow(), value), Narrow(), reinterpret_cast<hwy::float16_t*>(to));
  }
};

template <>
struct Lanes<BrainFloat> {
  using Tag = simd::ScalableTag<float>;
  using Wide = simd::RebindToUnsigned<Tag>;
  using Narrow = simd::Rebind<std::uint16_t, Tag>;
  static auto load(const std::byte* from) {
    const auto bits = simd::LoadU(Narrow(), reinterpret_cast<const std::uint16_t*>(from));
    return simd::BitCast(Tag(), simd::ShiftLeft<16>(simd::PromoteTo(Wide(), bits)));
  }
  // Highway's own conversion truncates.
  static void store(std::byte* to, simd::Vec<Tag> value) {
    const auto bits = simd::BitCast(Wide(), value);
    const auto odd = simd::And(simd::ShiftRight<16>(bits), simd::Set(Wide(), 1));
    const auto rounded = simd::ShiftRight<16>(simd::Add(simd::Add(bits, odd), simd::Set(Wide(), 0x7fff)));
    const auto narrow = simd::DemoteTo(Narrow(), simd::BitCast(simd::RebindToSigned<Tag>(), rounded));
    simd::StoreU(narrow, Narrow(), reinterpret_cast<std::uint16_t*>(to));
  }
};

template <class Operation, class T>
void combine_vectors(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) {
  const Bytes step = simd::Lanes(typename Lanes<T>::Tag()) * sizeof(T);
  Bytes at = 0;
#pragma GCC unroll 2
  for (; at <= length - step; at += step) {
    Lanes<T>::store(out + at, apply(Operation{}, Lanes<T>::load(left + at), Lanes<T>::load(right + at)));
  }
  if (at < length) combine<Operation, T>(out + at, left + at, right + at, length - at);
}

struct VectorKernels {
  template <class Operation, class T>
  static CombineKernel of() {
    // Widening a Half quiets a signalling NaN, which a minimum or a maximum must pass on as it is.
    constexpr bool selects = std::is_same_v<Operation, Minimum> || std::is_same_v<Operation, Maximum>;
    if constexpr (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && sizeof(T) <= 8 &&
                  !(selects && std::is_same_v<T, Half>)) {
      return combine_vectors<Operation, T>;
    } else {
      return nullptr;
    }
  }
};

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// Outside the target's attributes, since choosing a kernel must run on any processor.
namespace weft::HWY_NAMESPACE {
namespace {

[[maybe_unused]] CombineKernel choose(Operator which, Scalar scalar) {
  return KernelChoice<VectorKernels>::choose(which, scalar);
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE

#if HWY_ONCE
namespace weft {

InstructionSet best_instruction_set() {
#if HWY_ARCH_X86_64
  // The compiler's runtime asks the processor once, and knows which registers the operating system saves.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma")) {
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
  }
#endif
  return InstructionSet::baseline;
}

CombineKernel find_vector_kernel(Operator which, Scalar scalar, InstructionSet instructions) {
#if HWY_TARGETS & HWY_AVX3
  if (instructions >= InstructionSet::avx512) return N_AVX3::choose(which, scalar);
#endif
#if HWY_TARGETS & HWY_AVX2
  if (instructions >= InstructionSet::avx2) return N_AVX2::choose(which, scalar);
#endif
  return instructions >= InstructionSet::baseline ? HWY_STATIC_DISPATCH(choose)(which, scalar) : nullptr;
}

}  // namespace weft
#endif
